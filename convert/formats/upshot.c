/* Upshot's ALOG. Its header counts the events and names the states, so the trace is walked twice. */
#include "convert/common/numbering.h"
#include "convert/common/steps.h"
#include "convert/common/text.h"
#include "convert/formats/formats.h"

enum {
	CREATOR = -1,
	EVENT_COUNT = -2,
	PROCESS_COUNT = -3,
	TASK_COUNT = -4,
	TYPE_COUNT = -5,
	START_TIME = -6,
	END_TIME = -7,
	CYCLE_COUNT = -8,
	EVENT_NAME = -9,
	ROLL_OVER_POINT = -11,
	STATE = -13,
	SEND = -101,
	RECEIVE = -102,
};

/* Microseconds in a cycle: the clock is a signed 32-bit number. */
#define ROLL_OVER 2000000000

struct upshot {
	struct sink *sink;
	struct map names; /* of states, which have two event types each, and of marks */
	int64_t events, tasks;
};

/* The step's event type, or 0 if it has none. */
static int64_t type_of(struct upshot *out, const struct export_step *step)
{
	if (step->type == STEP_BEGIN || step->type == STEP_END)
		return 2 * (int64_t)number_for(&out->names, step->slice->line.name, false, NULL) +
		       (step->type == STEP_BEGIN ? 1 : 2);
	enum kind kind = step->type == STEP_LINE ? step->line->kind : KINDS;
	if (kind == KIND_MARK)
		return 2 * (int64_t)number_for(&out->names, step->line->name, true, NULL) + 1;
	if (kind == KIND_SEND || kind == KIND_RECV)
		return kind == KIND_SEND ? SEND : RECEIVE;
	return 0;
}

static int count_step(void *context, const struct export_step *step)
{
	struct upshot *out = context;
	out->events += type_of(out, step) != 0;
	out->tasks = GREATER(out->tasks, step->thread + 1);
	return 0;
}

/* All of a record but its comment and its line end. */
static void start_record(struct sink *sink, int64_t type, int64_t process, int64_t task, int64_t data, int64_t time)
{
	sink_integer(sink, type);
	SINK_INTEGERS(sink, process, task, data, time / 1000 / ROLL_OVER, time / 1000 % ROLL_OVER);
}

static int put_step(void *context, const struct export_step *step)
{
	struct upshot *out = context;
	int64_t type = type_of(out, step);
	if (!type)
		return 0;
	const struct event *message = type < 0 ? step->line : NULL;
	start_record(out->sink, type, step->node, step->thread, message ? message->peer : 0, step->time);
	if (message)
		SINK_INTEGERS(out->sink, message->tag == NO_TAG ? NONE : message->tag, GREATER(message->bytes, 0));
	sink_text(out->sink, "\n");
	return 0;
}

static void put_setting(struct sink *sink, int64_t type, int64_t data, int64_t time)
{
	start_record(sink, type, 0, 0, data, time);
	sink_text(sink, "\n");
}

static void put_names(const struct upshot *out)
{
	static const char *const colours[] = {"red",	"blue",	  "green", "cyan",  "yellow", "magenta",
					      "orange", "purple", "brown", "khaki", "pink",   "gray"};
	int64_t type = 1;
	MAP_EACH (&out->names, struct numbered, name) {
		bool mark = name->key.sort;
		start_record(out->sink, mark ? EVENT_NAME : STATE, 0, mark ? 0 : type, mark ? type : type + 1, 0);
		if (!mark)
			sink_print(out->sink, " %s:gray", colours[(size_t)type / 2 % COUNT(colours)]);
		sink_text(out->sink, " ");
		sink_plain(out->sink, word_token(name->key.name));
		sink_text(out->sink, "\n");
		type += 2;
	}
}

static void put_header(const struct upshot *out, const struct trace *trace)
{
	struct sink *sink = out->sink;
	sink_print(sink, "%d 0 0 0 0 0 aimsfs\n", CREATOR);
	put_setting(sink, EVENT_COUNT, out->events, 0);
	put_setting(sink, PROCESS_COUNT, trace->node_count ? trace->nodes[trace->node_count - 1].number + 1 : 0, 0);
	put_setting(sink, TASK_COUNT, out->tasks, 0);
	put_setting(sink, TYPE_COUNT, 2 * (int64_t)out->names.count, 0);
	put_setting(sink, START_TIME, 0, trace->start);
	put_setting(sink, END_TIME, 0, trace->end);
	put_setting(sink, CYCLE_COUNT, trace->end / 1000 / ROLL_OVER + 1, 0);
	sink_print(sink, "%d 0 0 0 0 %d\n", ROLL_OVER_POINT, ROLL_OVER);
	put_names(out);
}

int upshot_file(struct trace *trace, struct sink *sink)
{
	struct upshot out = {.sink = sink, .names = NUMBERING};
	int result = steps_walk(trace, STEPS_BY_THREAD, count_step, &out);
	if (result == 0) {
		put_header(&out, trace);
		result = steps_walk(trace, STEPS_BY_TIME, put_step, &out);
	}
	map_free(&out.names);
	return result;
}
