/* pprof's profile: calls and samples, summed by stack over the whole trace. Memory grows with the distinct stacks. */
#include "convert/common/numbering.h"
#include "convert/common/proto.h"
#include "convert/common/stacks.h"
#include "convert/formats/formats.h"
#include "filters/model/spans.h"
#include "monitor/base/varint.h"
#include "monitor/trace/event/sample.h"
#include "viewers/data/frame.h"

/* Field numbers, by message. */
enum {
	PROFILE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES = 9 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { ONLY_MAPPING = 1 };

/* pprof shows the last unless it is told otherwise. */
enum pprof_value { SUM_CALLS, SUM_SAMPLES, SUM_SAMPLED, SUM_TIME, SUMS };
static const char *const value_types[SUMS][2] = {
	{"calls", "count"}, {"samples", "count"}, {"sampled", "nanoseconds"}, {"time", "nanoseconds"}};

struct stack_sums {
	const struct stack_frame *key;
	int64_t of[SUMS];
};

struct pprof {
	const struct paths *paths;
	struct map stacks, strings, functions, locations;
	struct buffer profile, part; /* the fields not yet written, and the next one */
};

static void add(struct pprof *out, const struct event *line, const int64_t more[SUMS])
{
	const struct stack_frame *stack = stack_of_line(out->paths, line);
	struct stack_sums *sums = map_get(&out->stacks, &stack);
	for (enum pprof_value value = 0; value < SUMS; value++)
		sums->of[value] = capped_sum(sums->of[value], more[value]);
}

static void add_call(void *out, const struct span *span, const struct span *outer)
{
	(void)outer;
	if (span->event.kind == KIND_CALL)
		add(out, &span->event,
		    (int64_t[SUMS]){[SUM_CALLS] = span->calls, [SUM_TIME] = GREATER(span->time - span->inner, 0)});
}

/* A call's time is known exactly, so the samples inside it add none. One without a path does not say where it is. */
static void add_sample(void *out, const struct event *line)
{
	if (line->kind != KIND_SAMPLE)
		return;
	int64_t period = sample_time(line), outside = sample_is_outside(line) ? period : 0;
	add(out, line,
	    (int64_t[SUMS]){[SUM_SAMPLES] = event_repeat(line), [SUM_SAMPLED] = period, [SUM_TIME] = outside});
}

/* Each of these three defines its thing at its first use, and gives its number. */

static uint64_t string_for(struct pprof *out, const struct word *word)
{
	bool fresh;
	uint64_t index = number_for(&out->strings, word, 0, &fresh);
	if (fresh)
		proto_string(&out->profile, PROFILE_STRING, word ? word->text : "");
	return index;
}

static uint64_t function_for(struct pprof *out, const struct word *routine, const struct word *file)
{
	bool fresh;
	uint64_t id = number_for(&out->functions, routine, (uintptr_t)file, &fresh) + 1;
	if (fresh) {
		proto_number(&out->part, FUNCTION_ID, id);
		proto_number(&out->part, FUNCTION_NAME, string_for(out, routine));
		proto_number(&out->part, FUNCTION_FILE, string_for(out, file));
		proto_part(&out->profile, PROFILE_FUNCTION, &out->part);
	}
	return id;
}

static uint64_t location_for(struct pprof *out, const struct stack_frame *frame)
{
	bool fresh;
	uint64_t id = number_for(&out->locations, frame->routine, (uintptr_t)frame->site, &fresh) + 1;
	if (fresh) {
		struct source_line source = source_line_of(frame->site);
		struct buffer line = {0};
		proto_number(&line, LINE_FUNCTION, function_for(out, frame->routine, source.line ? source.file : NULL));
		proto_number(&line, LINE_NUMBER, source.line);
		proto_number(&out->part, LOCATION_ID, id);
		proto_number(&out->part, LOCATION_MAPPING, ONLY_MAPPING);
		proto_part(&out->part, LOCATION_LINE, &line);
		proto_part(&out->profile, PROFILE_LOCATION, &out->part);
		buffer_free(&line);
	}
	return id;
}

/* The mapping says that all names are known, so that pprof looks for no executable. */
static void put_header(struct pprof *out, struct trace *trace)
{
	string_for(out, NULL);
	for (enum pprof_value value = 0; value < SUMS; value++) {
		proto_number(&out->part, TYPE_NAME, string_for(out, word_of(value_types[value][0])));
		proto_number(&out->part, TYPE_UNIT, string_for(out, word_of(value_types[value][1])));
		proto_part(&out->profile, PROFILE_TYPE, &out->part);
	}
	proto_number(&out->part, MAPPING_ID, ONLY_MAPPING);
	proto_number(&out->part, MAPPING_FILE, string_for(out, program_name(trace)));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
		proto_number(&out->part, field, true);
	proto_part(&out->profile, PROFILE_MAPPING, &out->part);
	proto_number(&out->profile, PROFILE_DURATION, (uint64_t)(trace->end - trace->start));
}

static void put_stack(struct pprof *out, const struct stack_sums *sums)
{
	struct buffer list = {0};
	for (const struct stack_frame *frame = sums->key; frame; frame = frame->caller)
		varint_put(&list, location_for(out, frame));
	proto_part(&out->part, SAMPLE_LOCATIONS, &list);
	for (enum pprof_value value = 0; value < SUMS; value++)
		varint_put(&list, (uint64_t)sums->of[value]);
	proto_part(&out->part, SAMPLE_VALUES, &list);
	proto_part(&out->profile, PROFILE_SAMPLE, &out->part);
	buffer_free(&list);
}

int pprof_file(struct trace *trace, struct sink *sink)
{
	struct pprof out = {paths_of(trace), MAP_OF(struct stack_sums), .strings = NUMBERING, .functions = NUMBERING,
			    .locations = NUMBERING};
	if (!out.paths)
		return -1;
	struct span_visitor visitor = {.close = add_call, .moment = add_sample, .context = &out};
	int result = 0;
	for (size_t i = 0; i < trace->node_count && result == 0; i++)
		result = spans_walk(trace, &trace->nodes[i], 0, TIME_MAX, &visitor);
	put_header(&out, trace);
	MAP_EACH (&out.stacks, struct stack_sums, sums)
		put_stack(&out, sums);
	proto_write(sink, &out.profile);
	map_free(&out.stacks);
	map_free(&out.strings);
	map_free(&out.functions);
	map_free(&out.locations);
	buffer_free(&out.profile);
	buffer_free(&out.part);
	return result;
}
