/* Chrome's trace events, in JSON: a process for each node, and one event a line. */
#include <inttypes.h>

#include "convert/common/fields.h"
#include "convert/common/stacks.h"
#include "convert/common/steps.h"
#include "convert/common/text.h"
#include "convert/formats/formats.h"
#include "filters/model/cut.h"
#include "filters/model/spans.h"
#include "filters/text/quote.h"
#include "monitor/trace/event/sample.h"
#include "monitor/trace/scan.h"

struct chrome {
	struct trace *trace;
	struct sink *sink;
	const struct paths *paths;
	struct map frames;
	struct map sampled; /* the tracks that have had a sample */
};

static void put_word(struct sink *sink, const struct word *word)
{
	quote_json(sink, word_text(word), word ? word->length : 1);
}

/* All but the name, the further members and the closing brace. */
static void start_event(struct sink *sink, const char *phase, const char *category, const struct export_step *step,
			int64_t time)
{
	sink_text(sink, ",\n{\"ph\":\"");
	sink_text(sink, phase);
	sink_text(sink, "\",\"cat\":\"");
	sink_text(sink, category);
	sink_text(sink, "\",\"pid\":");
	sink_integer(sink, step->node);
	sink_text(sink, ",\"tid\":");
	sink_integer(sink, step->thread);
	sink_text(sink, ",\"ts\":");
	sink_fixed(sink, time, 3);
	sink_text(sink, ",\"name\":");
}

static void end_with_arguments(struct sink *sink, const struct event *line)
{
	bool any = false;
	for (struct named_value field = {0}; fields_next(line, &field); any = true) {
		sink_text(sink, any ? "," : ",\"args\":{");
		quote_json(sink, field.key, field.key_length);
		sink_text(sink, ":");
		if (field.is_number)
			sink_integer(sink, field.number);
		else
			quote_json(sink, *field.text ? field.text : "-", GREATER(strlen(field.text), 1));
	}
	sink_text(sink, any ? "}}" : "}");
}

static void put_stack(struct chrome *out, const struct stack_frame *stack)
{
	if (!stack)
		return;
	sink_text(out->sink, ",\"sf\":");
	sink_integer(out->sink, (int64_t)frame_number(&out->frames, stack));
}

static void put_slice(struct chrome *out, const struct export_step *step, int64_t end)
{
	struct sink *sink = out->sink;
	const struct event *line = &step->slice->line;
	start_event(sink, "X", line->kind == KIND_ENTER ? "region" : kind_names[line->kind], step, line->time);
	put_word(sink, line->name);
	sink_text(sink, ",\"dur\":");
	sink_fixed(sink, end - line->time, 3);
	put_stack(out, path_of(out->paths, line));
	end_with_arguments(sink, line);
}

/* False if the line has no values to plot. */
static bool put_counters(struct sink *sink, const struct export_step *step)
{
	const struct word *name;
	double value;
	bool any = false;
	for (struct attr attr = {0}; series_next(step->line, &attr, &name, &value); any = true) {
		start_event(sink, "C", "count", step, step->time);
		put_word(sink, name);
		/* A counter belongs to the process, so a thread's is told apart by an id. */
		if (step->thread)
			sink_print(sink, ",\"id\":%d", step->thread);
		sink_text(sink, ",\"args\":{\"value\":");
		sink_real(sink, value);
		sink_text(sink, "}}");
	}
	return any;
}

static void name_thread(struct sink *sink, const struct event *track)
{
	sink_print(sink,
		   ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":", track->node,
		   track->thread);
	put_word(sink, attrs_word(track, ATTR_NAME));
	sink_text(sink, "}}");
}

static void put_line(struct sink *sink, const struct export_step *step)
{
	const struct event *line = step->line;
	if (event_defines(line, "track") && attrs_word(line, ATTR_NAME))
		name_thread(sink, line);
	if (line->kind == KIND_DEF || put_counters(sink, step))
		return;
	start_event(sink, "i", kind_names[line->kind], step, step->time);
	put_word(sink, line->name);
	sink_text(sink, ",\"s\":\"t\"");
	end_with_arguments(sink, line);
	if (step->message) {
		start_event(sink, line->kind == KIND_SEND ? "s" : "f", "message", step, step->time);
		sink_text(sink, "\"message\",\"id\":");
		sink_integer(sink, (int64_t)step->message->number);
		sink_text(sink, line->kind == KIND_SEND ? "}" : ",\"bp\":\"e\"}");
	}
}

/* Viewers find a sample's thread by its tid alone, so samples have threads whose ids no other process has. */
static int64_t sampled_tid(int64_t track)
{
	return THREADS_MAX + track;
}

static void name_sampled_thread(struct chrome *out, const struct export_step *step)
{
	uint64_t track = step->track;
	if (map_find(&out->sampled, &track))
		return;
	map_get(&out->sampled, &track);
	sink_print(out->sink,
		   ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%" PRId64 ",\"name\":\"thread_name\","
		   "\"args\":{\"name\":\"samples of thread %d\"}}",
		   step->node, sampled_tid((int64_t)track), step->thread);
}

static int put_step(void *context, const struct export_step *step)
{
	struct chrome *out = context;
	/* A call comes before the flows that bind to it. A region's end is known only when it is left. */
	bool region = step->slice && step->slice->line.kind == KIND_ENTER;
	if (step->type == STEP_LINE && step->line->kind == KIND_SAMPLE)
		name_sampled_thread(out, step);
	else if (step->type == STEP_LINE)
		put_line(out->sink, step);
	else if (step->slice && step->type == (region ? STEP_END : STEP_BEGIN))
		put_slice(out, step, region ? step->time : step->slice->limit);
	return 0;
}

static int put_samples(struct chrome *out)
{
	struct sink *sink = out->sink;
	struct scan *scan =
		scan_open(out->trace, (struct selection){.kinds = KIND_BIT(KIND_SAMPLE), .by_thread = true});
	const char *before = ",\"samples\":[";
	for (const struct event *line; !sink->failed && (line = scan_next(scan));) {
		sink_print(sink, "%s\n{\"pid\":%d,\"tid\":%" PRId64 ",\"name\":\"time\",\"weight\":", before,
			   line->node, sampled_tid(track_of(out->trace, line->node, line->thread)));
		sink_fixed(sink, sample_time(line), 3);
		sink_text(sink, ",\"ts\":");
		sink_fixed(sink, line->time, 3);
		put_stack(out, stack_of_line(out->paths, line));
		before = "},";
	}
	sink_text(sink, *before == '}' ? "}\n]" : "");
	return scan_close(scan);
}

static void put_frames(struct chrome *out)
{
	for (size_t number = 1; number <= out->frames.count; number++) {
		const struct stack_frame *frame = frame_numbered(&out->frames, number);
		sink_print(out->sink, "%s\n\"%zu\":{\"name\":", number > 1 ? "," : ",\"stackFrames\":{", number);
		put_word(out->sink, frame->routine);
		sink_text(out->sink, ",\"category\":");
		put_word(out->sink, frame->site);
		if (frame->caller)
			sink_print(out->sink, ",\"parent\":\"%" PRIu64 "\"", frame_number(&out->frames, frame->caller));
		sink_text(out->sink, number < out->frames.count ? "}" : "}\n}");
	}
}

int chrome_file(struct trace *trace, struct sink *sink)
{
	struct chrome out = {trace, sink, paths_of(trace), SET_OF(const struct stack_frame *), SET_OF(uint64_t)};
	if (!out.paths)
		return -1;
	sink_text(sink, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
		sink_print(sink,
			   "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"node %d\"}},"
			   "\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":%d}}",
			   node == trace->nodes ? "" : ",", node->number, node->number, node->number, node->number);
	int result = steps_walk(trace, STEPS_MATCHED, put_step, &out);
	sink_text(sink, "\n]");
	if (result == 0 && out.sampled.count)
		result = put_samples(&out);
	put_frames(&out);
	sink_text(sink, "}\n");
	map_free(&out.frames);
	map_free(&out.sampled);
	return result;
}
