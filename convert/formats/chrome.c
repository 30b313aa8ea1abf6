/* Chrome's trace events, in JSON: a process for each node, and one event a line. */
#include "convert/common/fields.h"
#include "convert/common/steps.h"
#include "convert/common/text.h"
#include "convert/formats/formats.h"
#include "filters/text/quote.h"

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

static void put_slice(struct sink *sink, const struct export_step *step, int64_t end)
{
	const struct event *line = &step->slice->line;
	start_event(sink, "X", line->kind == KIND_ENTER ? "region" : kind_names[line->kind], step, line->time);
	put_word(sink, line->name);
	sink_text(sink, ",\"dur\":");
	sink_fixed(sink, end - line->time, 3);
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

static void put_line(struct sink *sink, const struct export_step *step)
{
	const struct event *line = step->line;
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

static int put_step(void *sink, const struct export_step *step)
{
	/* A call comes before the flows that bind to it. A region's end is known only when it is left. */
	bool region = step->slice && step->slice->line.kind == KIND_ENTER;
	if (step->type == STEP_LINE)
		put_line(sink, step);
	else if (step->slice && step->type == (region ? STEP_END : STEP_BEGIN))
		put_slice(sink, step, region ? step->time : step->slice->limit);
	return 0;
}

int chrome_file(struct trace *trace, struct sink *sink)
{
	sink_text(sink, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
		sink_print(sink,
			   "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"node %d\"}},"
			   "\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":%d}}",
			   node == trace->nodes ? "" : ",", node->number, node->number, node->number, node->number);
	int result = steps_walk(trace, STEPS_MATCHED, put_step, sink);
	sink_text(sink, "\n]}\n");
	return result;
}
