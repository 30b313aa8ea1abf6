/* Paje: a container for each node and each thread, one stack of states, and a link for each whole message. */
#include "convert/common/fields.h"
#include "convert/common/numbering.h"
#include "convert/common/steps.h"
#include "convert/common/text.h"
#include "convert/formats/formats.h"

enum paje_event {
	DEFINE_CONTAINER,
	DEFINE_STATE,
	DEFINE_EVENT,
	DEFINE_VARIABLE,
	DEFINE_LINK,
	CREATE,
	DESTROY,
	PUSH,
	POP,
	NEW_EVENT,
	SET_VARIABLE,
	START_LINK,
	END_LINK,
};

#define TYPE_FIELDS "% Alias string\n% Type string\n% Name string\n"
#define TIMED_FIELDS "% Time date\n% Type string\n% Container string\n"

static const struct {
	const char *name, *fields;
} definitions[] = {
	[DEFINE_CONTAINER] = {"DefineContainerType", TYPE_FIELDS},
	[DEFINE_STATE] = {"DefineStateType", TYPE_FIELDS},
	[DEFINE_EVENT] = {"DefineEventType", TYPE_FIELDS},
	[DEFINE_VARIABLE] = {"DefineVariableType", TYPE_FIELDS "% Color color\n"},
	[DEFINE_LINK] = {"DefineLinkType", TYPE_FIELDS "% StartContainerType string\n% EndContainerType string\n"},
	[CREATE] = {"CreateContainer", TIMED_FIELDS "% Alias string\n% Name string\n"},
	[DESTROY] = {"DestroyContainer", "% Time date\n% Type string\n% Name string\n"},
	[PUSH] = {"PushState", TIMED_FIELDS "% Value string\n% Site string\n"},
	[POP] = {"PopState", TIMED_FIELDS},
	[NEW_EVENT] = {"NewEvent", TIMED_FIELDS "% Value string\n% Peer string\n% Bytes string\n"},
	[SET_VARIABLE] = {"SetVariable", TIMED_FIELDS "% Value double\n"},
	[START_LINK] = {"StartLink", TIMED_FIELDS "% StartContainer string\n% Value string\n% Key string\n"
						  "% Tag string\n% Bytes string\n"},
	[END_LINK] = {"EndLink", TIMED_FIELDS "% EndContainer string\n% Value string\n% Key string\n"},
};

/* A send or a receive is among these only if it has no other end. */
#define EVENT_KINDS \
	(KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_COLL) | KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | \
	 KIND_BIT(KIND_ACC) | KIND_BIT(KIND_IO) | KIND_BIT(KIND_SPAWN) | KIND_BIT(KIND_MARK))

struct paje {
	struct sink *sink;
	struct map variables;
};

static void start_event(struct sink *sink, enum paje_event event, int64_t time, const char *more)
{
	sink_integer(sink, event);
	sink_text(sink, " ");
	sink_seconds(sink, time);
	sink_text(sink, more);
}

static void put_thread(struct sink *sink, size_t index)
{
	sink_text(sink, " t");
	sink_integer(sink, (int64_t)index);
}

static void put_string(struct sink *sink, const char *token)
{
	sink_text(sink, " \"");
	sink_plain(sink, token);
	sink_text(sink, "\"");
}

static void put_header(struct sink *sink, const struct trace *trace)
{
	for (size_t i = 0; i < COUNT(definitions); i++)
		sink_print(sink, "%%EventDef Paje%s %zu\n%s%%EndEventDef\n", definitions[i].name, i,
			   definitions[i].fields);
	sink_print(sink, "%d R 0 Run\n%d N R Node\n%d T N Thread\n", DEFINE_CONTAINER, DEFINE_CONTAINER,
		   DEFINE_CONTAINER);
	sink_print(sink, "%d S T State\n%d M R Message T T\n", DEFINE_STATE, DEFINE_LINK);
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (trace->kinds & EVENT_KINDS & KIND_BIT(kind))
			sink_print(sink, "%d %s T %s\n", DEFINE_EVENT, kind_names[kind], kind_names[kind]);
	start_event(sink, CREATE, trace->start, " R 0 r run\n");
	for (size_t index = 0; index < trace->track_count; index++) {
		const struct track *track = &trace->tracks[index];
		if (index == 0 || track[-1].node != track->node) {
			start_event(sink, CREATE, trace->start, " N r");
			sink_print(sink, " n%d \"node %d\"\n", track->node, track->node);
		}
		start_event(sink, CREATE, trace->start, " T");
		sink_print(sink, " n%d t%zu \"thread %d.%d\"\n", track->node, index, track->node, track->thread);
	}
}

static void put_link_end(struct sink *sink, const struct export_step *step)
{
	const struct message *message = step->message;
	bool sends = step->line->kind == KIND_SEND;
	start_event(sink, sends ? START_LINK : END_LINK, step->time, " M r");
	put_thread(sink, step->track);
	put_string(sink, ident_token(message->comm, (char[IDENT_ROOM]){0}));
	SINK_INTEGERS(sink, (int64_t)message->number);
	if (sends)
		SINK_INTEGERS(sink, message->tag == NO_TAG ? NONE : message->tag, step->line->bytes);
	sink_text(sink, "\n");
}

static void put_variables(struct paje *out, const struct export_step *step)
{
	const struct word *name;
	double value;
	for (struct attr attr = {0}; series_next(step->line, &attr, &name, &value);) {
		bool fresh;
		size_t number = number_for(&out->variables, name, 0, &fresh);
		if (fresh) {
			/* Types share one space of names, in which a series must not pass for another type. */
			sink_print(out->sink, "%d v%zu T \"%zu: ", DEFINE_VARIABLE, number, number);
			sink_plain(out->sink, word_token(name));
			sink_text(out->sink, "\" \"0.2 0.4 0.8\"\n");
		}
		start_event(out->sink, SET_VARIABLE, step->time, " v");
		sink_print(out->sink, "%zu t%zu ", number, step->track);
		sink_real(out->sink, value);
		sink_text(out->sink, "\n");
	}
}

static void put_line(struct paje *out, const struct export_step *step)
{
	const struct event *line = step->line;
	if (step->message) {
		put_link_end(out->sink, step);
	} else if (KIND_BIT(line->kind) & EVENT_KINDS) {
		start_event(out->sink, NEW_EVENT, step->time, " ");
		sink_text(out->sink, kind_names[line->kind]);
		put_thread(out->sink, step->track);
		put_string(out->sink, word_token(line->name));
		SINK_INTEGERS(out->sink, line->peer, line->bytes);
		sink_text(out->sink, "\n");
	} else {
		put_variables(out, step);
	}
}

static int put_step(void *context, const struct export_step *step)
{
	struct paje *out = context;
	if (step->type == STEP_LINE)
		put_line(out, step);
	if (step->type != STEP_BEGIN && step->type != STEP_END)
		return 0;
	start_event(out->sink, step->type == STEP_BEGIN ? PUSH : POP, step->time, " S");
	put_thread(out->sink, step->track);
	if (step->type == STEP_BEGIN) {
		put_string(out->sink, word_token(step->line->name));
		put_string(out->sink, word_token(step->line->site));
	}
	sink_text(out->sink, "\n");
	return 0;
}

int paje_file(struct trace *trace, struct sink *sink)
{
	struct paje out = {sink, NUMBERING};
	put_header(sink, trace);
	int result = steps_walk(trace, STEPS_MATCHED, put_step, &out);
	start_event(sink, DESTROY, trace->end, " R r\n");
	map_free(&out.variables);
	return result;
}
