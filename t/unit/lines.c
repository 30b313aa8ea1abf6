/* The quick ways to make event lines give the bytes of the plain way, which trace.c holds against printf. */
#include <stdlib.h>
#include <unistd.h>

#include "filters/text/events.h"
#include "filters/text/formatter.h"
#include "filters/text/lines.h"
#include "filters/text/parallel_lines.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/format/columns.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { EVENTS = 140000, READ_BYTES = 100000 };

static const struct shape {
	int tracks;
	unsigned gap_bits; /* with 0, all lines have the same time */
	size_t workers;
} shapes[] = {{1, 12, 2}, {1, 0, 3}, {2, 2, 2}, {3, 0, 8}, {700, 6, 5}};

static uint64_t seed;

static const struct word *name_of_length(int64_t length)
{
	return word_format("%.*d", (int)length, 0);
}

static struct event random_event(int64_t name_max)
{
	static const char *const attrs[] = {
		"-", "req=1", "1,a=2", "a=1,b=2,c=3,d=4", "x=y", "file=out.123.dat,op=write"};
	const char *pick = attrs[random_below(&seed, COUNT(attrs))];
	struct event event = event_blank(random_below(&seed, 2) ? KIND_CALL : KIND_SAMPLE, 0, 0);
	event.dur = random_wide(&seed, 40);
	event.name = name_of_length(random_below(&seed, name_max));
	event.site = name_of_length(random_below(&seed, 2) * name_max / 2);
	event.comm = ident_of(random_below(&seed, 2) ? "world" : "c12345:rows");
	event.peer = (int32_t)random_wide(&seed, 22) - 1;
	event.tag = random_below(&seed, 2) ? NO_TAG : random_wide(&seed, 22) - 2;
	event.bytes = random_wide(&seed, 40) - 1;
	event.path = random_below(&seed, 2) * 1234;
	attrs_parse(&event, pick, strlen(pick));
	for (unsigned i = 0; i < event.value_count; i++)
		event.values[i] = random_wide(&seed, 40) + 100;
	return event;
}

START_TEST(a_formatter_gives_the_plain_line_at_any_length)
{
	struct formatter *formatter = formatter_new();
	struct buffer text = {0};
	struct sink plain = {0};
	for (int i = 0; i < 20000; i++) {
		struct event event = random_event(i % 2 ? 3 : 1 + i / 80);
		event.node = (int32_t)random_wide(&seed, 24);
		formatter_put(formatter, &text, &event);
		line_write(&plain, &event);
	}
	ck_assert_uint_eq(text.length, plain.held.length);
	ck_assert(memcmp(text.data, plain.held.data, text.length) == 0);
	sink_close(&plain);
	buffer_free(&text);
	free(formatter);
}
END_TEST

static int write_events(struct writer *writer, void *context)
{
	const struct shape *shape = context;
	struct event forms[16];
	for (size_t i = 0; i < COUNT(forms); i++)
		forms[i] = random_event(20);
	int result = 0;
	for (int track = 0; track < shape->tracks; track++)
		for (int64_t i = 0, time = 0; i < EVENTS / shape->tracks; i++) {
			struct event event = forms[random_below(&seed, COUNT(forms))];
			event.node = track / 2;
			event.thread = track % 2;
			event.time = time += random_wide(&seed, shape->gap_bits);
			event.bytes = i;
			result |= writer_add(writer, &event);
		}
	return result;
}

/* Closes the scan. */
static struct buffer plain_lines(struct scan *scan)
{
	struct sink plain = {0};
	for (const struct event *event; (event = scan_next(scan));)
		line_write(&plain, event);
	ck_assert_int_eq(scan_close(scan), 0);
	return plain.held;
}

static void expect_lines(struct parallel_request request, struct buffer expected)
{
	struct buffer text = {0};
	struct parallel_lines *lines = parallel_lines_open(request);
	ck_assert_ptr_nonnull(lines);
	ck_assert_int_eq(parallel_lines_read(lines, &text, READ_BYTES), expected.length >= READ_BYTES);
	ck_assert_int_eq(parallel_lines_read(lines, &text, SIZE_MAX), 0);
	parallel_lines_close(lines);
	ck_assert_uint_eq(text.length, expected.length);
	ck_assert(memcmp(text.data, expected.data, text.length) == 0);
	buffer_free(&text);
	buffer_free(&expected);
}

START_TEST(any_number_of_workers_go_on_from_anywhere_in_the_order_of_a_scan)
{
	struct trace *trace = trace_derive("random", write_events, (void *)&shapes[_i]);
	struct parallel_request request = {trace, .workers = shapes[_i].workers};
	expect_lines(request, plain_lines(scan_open(trace, (struct selection){0})));
	parallel_lines_close(parallel_lines_open(request));

	request.node = trace->nodes;
	struct scan *scan = scan_open(trace, (struct selection){.node = request.node});
	for (uint64_t i = 0; i < request.node->events * 2 / 3; i++)
		scan_next(scan);
	request.position = scan_tell(scan);
	expect_lines(request, plain_lines(scan));
	trace_close(trace);
}
END_TEST

/* Reading straight on takes the workers where there are cores. Each piece by a reader of its own takes a scan alone. */
START_TEST(late_damage_gives_the_same_bytes_however_they_are_read)
{
	static char straight[10 * READ_BYTES], alone[sizeof straight];
	struct trace *trace = trace_derive("random", write_events, (void *)&shapes[2]);
	ck_assert_int_eq(pwrite(trace->fd, "spoilt", 6, (off_t)chunk_end(&trace->tracks[1].chunks[1]) - 6), 6);
	expect_lines((struct parallel_request){trace, .workers = 3},
		     plain_lines(scan_open(trace, (struct selection){0})));
	struct events_reader *reader = events_open(trace, NULL);
	int64_t size = events_size(trace, NULL);
	for (int64_t offset = 0; offset < size; offset += sizeof straight) {
		struct events_reader *fresh = events_open(trace, NULL);
		ssize_t length = LESSER((ssize_t)sizeof straight, size - offset);
		ck_assert_int_eq(events_read(reader, straight, sizeof straight, offset), length);
		ck_assert_int_eq(events_read(fresh, alone, sizeof alone, offset), length);
		ck_assert(memcmp(straight, alone, length) == 0);
		events_close(fresh);
	}
	events_close(reader);
	trace_close(trace);
}
END_TEST

/* Most forms have one row, as definitions do, and there are too many for numbers of one byte. */
static int write_varied(struct writer *writer, void *context)
{
	(void)context;
	int result = 0;
	for (int i = 0; i < 1000; i++) {
		struct event event = random_event(i % 3 ? 200 : 1);
		event.time = i * i;
		if (i % 5 == 0) { /* so a sample lies apart */
			event.peer = (int32_t)(event.bytes = NONE);
			event.tag = NO_TAG;
		}
		result |= writer_add(writer, &event);
	}
	return result;
}

START_TEST(a_decoder_that_is_trimmed_gives_the_same_rows_in_less_memory)
{
	struct trace *trace = trace_derive("varied", write_varied, NULL);
	struct buffer expected = plain_lines(scan_open(trace, (struct selection){0}));
	struct decoder decoder = {0};
	struct sink got = {0};
	ck_assert(decoder_open(&decoder, trace->fd, trace->tracks->chunks));
	size_t payload = decoder.payload.capacity;
	for (const struct event *event; (event = decoder_next(&decoder));)
		line_write(&got, decoder.rows_left % 37 ? event : decoder_trim(&decoder, event));
	ck_assert(got.held.length == expected.length && memcmp(got.held.data, expected.data, expected.length) == 0);
	ck_assert_uint_lt(decoder.forms.capacity, 2 * sizeof(struct form));
	ck_assert_uint_lt(decoder.payload.capacity, payload / 2);
	decoder_free(&decoder);
	sink_close(&got);
	buffer_free(&expected);
	trace_close(trace);
}
END_TEST

enum { SAMPLED_CALLS = 5000, CALLS_A_SAMPLE = 100 };

static int write_sampled_loop(struct writer *writer, void *context)
{
	(void)context;
	int result = 0;
	for (int i = 0; i < SAMPLED_CALLS; i++) {
		struct event call = event_blank(KIND_CALL, 0, 10 * i), sample = event_blank(KIND_SAMPLE, 0, 10 * i + 7);
		call.dur = 5;
		attrs_set_number(&call, "req", i);
		attrs_set_number(&sample, "weight", i);
		result |= writer_add(writer, &call) | (i % CALLS_A_SAMPLE ? 0 : writer_add(writer, &sample));
	}
	return result;
}

static void open_sampled_loop(struct decoder *decoder)
{
	struct trace *trace = trace_derive("loop", write_sampled_loop, NULL);
	ck_assert(trace->tracks->chunk_count == 1 && decoder_open(decoder, trace->fd, trace->tracks->chunks));
	trace_close(trace);
}

START_TEST(samples_are_read_without_the_columns_of_other_rows)
{
	struct decoder decoder = {0};
	open_sampled_loop(&decoder);
	decoder.times.end = 0;
	decoder.columns[COLUMN_VALUES].end = decoder.columns[COLUMN_VALUES].at;
	decoder_choose(&decoder, KIND_BIT(KIND_SAMPLE), NULL);
	for (int i = 0; i < SAMPLED_CALLS; i += CALLS_A_SAMPLE) {
		const struct event *sample = decoder_next(&decoder);
		ck_assert(sample && sample->time == 10 * i + 7 && attrs_number(sample, "weight", NONE) == i);
	}
	ck_assert(!decoder_next(&decoder) && !decoder.failed);
	decoder_free(&decoder);
}
END_TEST

START_TEST(a_sample_that_comes_before_the_row_above_it_is_damage)
{
	struct decoder decoder = {0};
	open_sampled_loop(&decoder);
	for (int row = 0; row < CALLS_A_SAMPLE + 2; row++)
		ck_assert(decoder_next(&decoder));
	decoder.apart.time -= 8;
	ck_assert(!decoder_next(&decoder) && decoder.failed);
	decoder_free(&decoder);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_formatter_gives_the_plain_line_at_any_length);
	tcase_add_loop_test(tests, any_number_of_workers_go_on_from_anywhere_in_the_order_of_a_scan, 0, COUNT(shapes));
	tcase_add_test(tests, a_decoder_that_is_trimmed_gives_the_same_rows_in_less_memory);
	tcase_add_test(tests, samples_are_read_without_the_columns_of_other_rows);
	tcase_add_test(tests, a_sample_that_comes_before_the_row_above_it_is_damage);
	tcase_add_test(tests, late_damage_gives_the_same_bytes_however_they_are_read);
}
