/* Records of what code ran: regions, samples, metrics and parameters. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "convert/otf2/records.h"
#include "monitor/base/decimal.h"
#include "monitor/base/secrets.h"
#include "monitor/trace/writer.h"

static void crossed(struct lines *lines, OTF2_AttributeList *attributes, OTF2_RegionRef id,
		    const struct stack_frame *path, bool entering)
{
	const struct definition *region = defined(lines->all, DEFINED_REGION, id);
	if (!region)
		lines_leave_out(lines, "records of undefined regions");
	else if (teams_take_region(lines, region, entering))
		return;
	else if (entering)
		lines_enter(lines, region, path && path->flags & FRAME_CALL ? path->caller : path, attributes);
	else
		lines_leave(lines, region, attributes);
}

static void context_crossed(struct lines *lines, OTF2_AttributeList *attributes, OTF2_CallingContextRef id,
			    bool entering)
{
	const struct definition *context = defined(lines->all, DEFINED_CONTEXT, id);
	crossed(lines, attributes, context ? context->context.region : OTF2_UNDEFINED_REGION,
		context ? defined_stack(lines->all, context->parent) : NULL, entering);
}

static void sampled(struct lines *lines, OTF2_AttributeList *attributes, OTF2_CallingContextRef id,
		    OTF2_InterruptGeneratorRef generator)
{
	const struct stack_frame *stack = defined_stack(lines->all, id);
	const struct definition *timer = defined(lines->all, DEFINED_TIMER, generator);
	if (!stack) {
		lines_leave_out(lines, "records of undefined regions");
		return;
	}
	struct definition *context = defined(lines->all, DEFINED_CONTEXT, id);
	context->word = context->word ?: stack_names(stack);
	bool in_call = stack->flags & FRAME_CALL;
	struct event line = event_blank(KIND_SAMPLE, lines->node, lines->now);
	line.name = stack->routine;
	line.site = in_call && stack->caller ? stack->caller->site : stack->site;
	line.path = lines_path(lines, in_call ? stack->caller
					      : frame_below(stack->caller, stack->routine, NULL, stack->flags));
	attrs_set_word(&line, ATTR_STACK, context->word);
	if (timer && timer->period)
		attrs_set_number(&line, ATTR_PERIOD, timer->period);
	if (in_call)
		attrs_set_number(&line, ATTR_CALL, 1);
	lines_take_attributes(lines, attributes, &line);
	lines_add(lines, &line);
}

static void set_value(struct event *line, const char *key, OTF2_Type type, OTF2_MetricValue value)
{
	double real = value.floating_point;
	char text[DECIMAL_ROOM];
	if (type == OTF2_TYPE_UINT64)
		snprintf(text, sizeof text, "%" PRIu64, value.unsigned_int);
	else if (type != OTF2_TYPE_DOUBLE)
		*integer_put(text, value.signed_int) = 0;
	else if (fabs(real) < (double)TIME_MAX && real == floor(real))
		*integer_put(text, (int64_t)real) = 0;
	else
		snprintf(text, sizeof text, "%.15g", real);
	attrs_set_text(line, key, text);
}

static void counted(struct lines *lines, OTF2_AttributeList *attributes, const struct word *name, OTF2_Type type,
		    OTF2_MetricValue value)
{
	struct event line = event_blank(KIND_COUNT, lines->node, lines->now);
	line.name = name;
	set_value(&line, "value", type, value);
	lines_take_attributes(lines, attributes, &line);
	lines_add(lines, &line);
}

static bool is_counter(const struct definition *member, OTF2_Type type)
{
	return member->accumulates && type != OTF2_TYPE_DOUBLE && member->word && !strpbrk(member->word->token, ",=\\");
}

/* Counters share lines, but only so many that all their values stay numbers, and words do not grow with the run. */
static void measured(struct lines *lines, OTF2_AttributeList *attributes, OTF2_MetricRef id, unsigned count,
		     const OTF2_Type *types, const OTF2_MetricValue *values)
{
	const struct definition *metric = defined(lines->all, DEFINED_METRIC, id);
	metric = metric ? defined(lines->all, DEFINED_METRIC, metric->parent) : NULL;
	struct event blank = event_blank(KIND_COUNT, lines->node, lines->now);
	blank.name = word_of("counters");
	struct event counters = blank;
	for (unsigned i = 0; i < count; i++) {
		const struct definition *member = NULL;
		if (metric && i < BUFFER_COUNT(&metric->members, uint64_t))
			member =
				defined(lines->all, DEFINED_METRIC_MEMBER, BUFFER_ITEMS(&metric->members, uint64_t)[i]);
		if (!member)
			lines_leave_out(lines, "values of undefined metrics");
		else if (is_counter(member, types[i]))
			set_value(&counters, member->word->text, types[i], values[i]);
		else
			counted(lines, attributes, member->word, types[i], values[i]);
		if (counters.attrs && (counters.value_count == EVENT_VALUES || i + 1 == count)) {
			lines_take_attributes(lines, attributes, &counters);
			lines_add(lines, &counters);
			counters = blank;
		}
	}
}

static void number_given(struct lines *lines, OTF2_AttributeList *attributes, OTF2_ParameterRef parameter,
			 OTF2_Type type, uint64_t bits)
{
	counted(lines, attributes, defined_word(lines->all, DEFINED_PARAMETER, parameter), type,
		(OTF2_MetricValue){.unsigned_int = bits});
}

/* The kind of line that a parameter of ours stands for, or KINDS. */
static enum kind own_kind(const struct word *parameter)
{
	enum kind kind = parameter && starts_with(parameter->text, OWN_PREFIX) ? 0 : KINDS;
	while (kind < KINDS && strcmp(parameter->text + strlen(OWN_PREFIX), kind_names[kind]) != 0)
		kind++;
	return kind;
}

static void text_given(struct lines *lines, OTF2_AttributeList *attributes, OTF2_ParameterRef id, OTF2_StringRef string)
{
	const struct word *parameter = defined_word(lines->all, DEFINED_PARAMETER, id);
	const struct word *text = defined_word(lines->all, DEFINED_STRING, string);
	enum kind kind = own_kind(parameter);
	struct event line = event_blank(kind == KINDS ? KIND_MARK : kind, lines->node, lines->now);
	line.name = kind == KINDS ? parameter : text;
	if (kind == KINDS)
		attrs_set_word(&line, ATTR_VALUE, text);
	lines_take_attributes(lines, attributes, &line);
	lines_add(lines, &line);
}

static void flushed(struct lines *lines, OTF2_AttributeList *attributes, OTF2_TimeStamp stop)
{
	struct event line = event_blank(KIND_FLUSH, lines->node, lines->now);
	line.name = word_of("flush");
	line.dur = GREATER(lines_time(lines, stop) - lines->now, 0);
	lines_take_attributes(lines, attributes, &line);
	lines_add(lines, &line);
}

/* NOLINTBEGIN(misc-unused-parameters) */

/* It comes first, and names the program before the node is defined. */
static OTF2_CallbackCode on_ProgramBegin(RECORD_PARAMETERS, OTF2_StringRef name, uint32_t count,
					 const OTF2_StringRef *arguments)
{
	struct lines *of = lines;
	of->program = defined_word(of->all, DEFINED_STRING, name);
	if (of->node == 0 && of->program) {
		struct buffer command = {0};
		const char **words = allocate(count, sizeof *words);
		for (uint32_t i = 0; i < count; i++)
			words[i] = word_text(defined_word(of->all, DEFINED_STRING, arguments[i]));
		secrets_mask(words, count);
		buffer_print(&command, "%s", of->program->text);
		for (uint32_t i = 0; i < count && command.length < WORD_MAX; i++)
			buffer_print(&command, " %s", words[i]);
		free(words);
		writer_fact(of->writer, "command", "%s", word_take(&command)->text);
	}
	lines_advance(of, tick);
	return lines_drain(of);
}

RECORD(Enter, (OTF2_RegionRef region),
       crossed(lines, attributes, region, attributes_path(((struct lines *)lines)->all, attributes), true))
RECORD(Leave, (OTF2_RegionRef region), crossed(lines, attributes, region, NULL, false))
RECORD(CallingContextEnter, (OTF2_CallingContextRef context, uint32_t distance),
       context_crossed(lines, attributes, context, true))
RECORD(CallingContextLeave, (OTF2_CallingContextRef context), context_crossed(lines, attributes, context, false))
RECORD(CallingContextSample, (OTF2_CallingContextRef context, uint32_t distance, OTF2_InterruptGeneratorRef generator),
       sampled(lines, attributes, context, generator))
RECORD(Metric, (OTF2_MetricRef metric, uint8_t count, const OTF2_Type *types, const OTF2_MetricValue *values),
       measured(lines, attributes, metric, count, types, values))
RECORD(ParameterInt, (OTF2_ParameterRef parameter, int64_t value),
       number_given(lines, attributes, parameter, OTF2_TYPE_INT64, (uint64_t)value))
RECORD(ParameterUnsignedInt, (OTF2_ParameterRef parameter, uint64_t value),
       number_given(lines, attributes, parameter, OTF2_TYPE_UINT64, value))
RECORD(ParameterString, (OTF2_ParameterRef parameter, OTF2_StringRef string),
       text_given(lines, attributes, parameter, string))
RECORD(BufferFlush, (OTF2_TimeStamp stop), flushed(lines, attributes, stop))
/* NOLINTEND(misc-unused-parameters) */

void records_of_code(OTF2_EvtReaderCallbacks *callbacks)
{
	TAKE(ProgramBegin), TAKE(Enter), TAKE(Leave), TAKE(CallingContextEnter), TAKE(CallingContextLeave);
	TAKE(CallingContextSample), TAKE(Metric), TAKE(ParameterInt), TAKE(ParameterUnsignedInt), TAKE(ParameterString);
	TAKE(BufferFlush);
}
