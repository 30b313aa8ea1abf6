/* Random events, written and read in every way. The expected text comes from printf, and the order from qsort. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "filters/text/events.h"
#include "filters/text/lines.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

struct sample {
	struct event event;
	size_t order;
	char *line;
};

static const struct shape {
	size_t events;
	int nodes, threads;
	unsigned gap_bits;
} shapes[] = {{0, 1, 1, 0},	 {1, 1, 1, 60},	     {300, 3, 2, 52}, {3000, 900, 2, 20},
	      {70000, 1, 1, 30}, {150000, 2, 2, 12}, {70000, 2, 1, 0}};

static struct buffer samples, text;
static struct trace *trace;
static uint64_t seed;

static const struct word *random_word(struct buffer *line)
{
	static const char *const texts[][2] = {
		{"", "-"},
		{"MPI_Send", "MPI_Send"},
		{"a b\tc\n", "a\\040b\\011c\\012"},
		{"-", "\\055"},
		{"#x", "\\043x"},
		{"back\\040", "back\\134040"},
		{"é\377", "é\377"},
		{"a_name_that_is_longer_than_thirty_two_bytes", "a_name_that_is_longer_than_thirty_two_bytes"}};
	const char *const *pick = texts[random_below(&seed, random_below(&seed, 4) ? 2 : COUNT(texts))];
	buffer_print(line, "%s\t", pick[1]);
	return word_of(pick[0]);
}

static int64_t random_optional(struct buffer *line, int64_t value, int64_t none)
{
	value = random_below(&seed, 3) ? value : none;
	buffer_print(line, value == none ? "-\t" : "%" PRId64 "\t", value);
	return value;
}

static void random_attrs(struct buffer *line, struct event *event)
{
	static const char *const formats[] = {
		"-", "req=%ld", "req=%ld", "req=0%lu", "a=%ld,b=x,c=-0,d=1,e=2,f=3,g=4", "k,=,v=%ld"};
	size_t start = line->length;
	buffer_print(line, formats[random_below(&seed, COUNT(formats))], (long)random_wide(&seed, 64));
	if (!attrs_parse(event, line->data + start, line->length - start))
		ck_abort_msg("attributes were refused");
}

static struct sample random_sample(int32_t node, int32_t thread, int64_t time)
{
	struct buffer line = {0};
	struct event e = event_blank(random_below(&seed, KINDS), node, time);
	e.thread = thread;
	e.dur = random_wide(&seed, random_below(&seed, 50) ? 16 : 61);
	buffer_print(&line, "%lld.%09lld\t%lld.%09lld\t%d\t%d\t%s\t", e.time / SECOND, e.time % SECOND, e.dur / SECOND,
		     e.dur % SECOND, node, thread, kind_names[e.kind]);
	e.name = random_word(&line);
	e.peer = (int32_t)random_optional(&line, random_wide(&seed, 24), NONE);
	e.tag = random_optional(&line, random_wide(&seed, 64), NO_TAG);
	e.bytes = random_optional(&line, random_wide(&seed, 63), NONE);
	e.comm = ident_of_word(random_word(&line));
	e.site = random_word(&line);
	random_attrs(&line, &e);
	buffer_print(&line, "\n");
	return (struct sample){e, BUFFER_COUNT(&samples, struct sample), line.data};
}

static int write_samples(struct writer *writer, void *context)
{
	const struct shape *shape = context;
	int64_t *clocks = allocate((size_t)shape->nodes * shape->threads, sizeof *clocks);
	int result = 0;
	for (size_t i = 0; i < shape->events; i++) {
		int32_t track = (int32_t)random_below(&seed, shape->nodes * shape->threads);
		clocks[track] += random_wide(&seed, shape->gap_bits);
		struct sample sample = random_sample(track / shape->threads * 7, track % shape->threads, clocks[track]);
		*BUFFER_PUSH(&samples, struct sample) = sample;
		result |= writer_add(writer, &sample.event);
	}
	free(clocks);
	return result;
}

static int in_line_order(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	return ORDER(a->event.time, b->event.time)	 ?: ORDER(a->event.node, b->event.node)
	       ?: ORDER(a->event.thread, b->event.thread) ?: ORDER(a->order, b->order);
}

static void list_lines(const struct node *node)
{
	text.length = 0;
	buffer_print(&text, "#time\tdur\tnode\tthread\tkind\tname\tpeer\ttag\tbytes\tcomm\tsite\tattrs\n");
	BUFFER_EACH (&samples, struct sample, sample)
		if (!node || sample->event.node == node->number)
			buffer_print(&text, "%s", sample->line);
}

static void invent(int shape)
{
	seed = (uint64_t)shape;
	trace = trace_derive("random", write_samples, (void *)&shapes[shape]);
	ck_assert_msg(trace, "%s", fault_text());
	BUFFER_SORT(&samples, struct sample, in_line_order);
	list_lines(NULL);
}

static void forget(void)
{
	ck_assert_ptr_null(trace_damage(trace, 0));
	trace_close(trace);
	BUFFER_EACH (&samples, struct sample, sample)
		free(sample->line);
	buffer_free(&samples);
	buffer_free(&text);
}

/* Check's own assertions write to a file each time, which is too slow for every event. */
static void expect_event(const struct event *got, const struct sample *wanted)
{
	if (!got || memcmp(got, &wanted->event, offsetof(struct event, values)) != 0 ||
	    memcmp(got->values, wanted->event.values, got->value_count * sizeof *got->values) != 0)
		ck_abort_msg("event %zu did not come back", wanted->order);
}

static void expect_text(struct trace *read)
{
	struct sink sink = {0};
	ck_assert_int_eq(events_file(read, &sink), 0);
	ck_assert_uint_eq(sink.held.length, text.length);
	ck_assert(memcmp(sink.held.data, text.data, text.length) == 0);
	sink_close(&sink);
}

START_TEST(events_come_back_equal_also_through_text)
{
	invent(_i);
	struct scan *scan = scan_open(trace, (struct selection){0});
	BUFFER_EACH (&samples, struct sample, sample)
		expect_event(scan_next(scan), sample);
	ck_assert_ptr_null(scan_next(scan));
	ck_assert_int_eq(scan_close(scan) | trace_verify(trace), 0);
	expect_text(trace);
	struct trace *packed = lines_trace(text.data);
	ck_assert_msg(packed, "%s", fault_text());
	expect_text(packed);
	trace_close(packed);
	forget();
}
END_TEST

static bool selects(struct selection selection, const struct event *event)
{
	return (!selection.node || event->node == selection.node->number) && selection.kinds & KIND_BIT(event->kind) &&
	       event->time >= selection.from && event->time < selection.until &&
	       (!selection.wants || selection.wants(event));
}

static bool is_bare_sample_or_count(const struct event *form)
{
	return (form->kind == KIND_SAMPLE || form->kind == KIND_COUNT) && form->peer == NONE && form->tag == NO_TAG &&
	       form->bytes == NONE;
}

START_TEST(a_scan_selects_and_resumes_anywhere)
{
	invent(_i);
	const struct sample *all = BUFFER_ITEMS(&samples, struct sample);
	size_t count = shapes[_i].events;
	for (int round = 0; round < 6; round++) {
		struct selection selection = {round % 2 ? trace->nodes : NULL, (uint32_t)random_next(&seed) | 1,
					      all[random_below(&seed, count) / 2].event.time,
					      .until = all[count - 1 - random_below(&seed, count) / 2].event.time + 1};
		selection.kinds |= round < 4 ? 0 : KIND_BIT(KIND_SAMPLE);
		selection.wants = round < 4 ? NULL : is_bare_sample_or_count;
		struct scan *scan = scan_open(trace, selection);
		for (size_t i = 0; i < count; i++) {
			if (!selects(selection, &all[i].event))
				continue;
			expect_event(scan_next(scan), &all[i]);
			if (random_below(&seed, count / 20 + 1))
				continue;
			struct position position = scan_tell(scan);
			scan_close(scan);
			scan = scan_resume(trace, selection, position);
		}
		ck_assert_ptr_null(scan_next(scan));
		scan_close(scan);
	}
	forget();
}
END_TEST

/* With one thread's lines it leaves the times unread, and with several it needs them for the order. */
START_TEST(a_timeless_scan_keeps_the_order_and_all_else)
{
	invent(_i);
	for (int round = 0; round < 4; round++) {
		struct selection selection = {round % 2 ? trace->nodes : NULL, (uint32_t)random_next(&seed) | 1,
					      .until = TIME_MAX, .timeless = true};
		struct scan *scan = scan_open(trace, selection);
		BUFFER_EACH (&samples, struct sample, sample) {
			const struct event *got = selects(selection, &sample->event) ? scan_next(scan) : &sample->event;
			if (!got)
				ck_abort_msg("the scan ended early");
			struct event timed = *got;
			timed.time = sample->event.time;
			timed.dur = sample->event.dur;
			expect_event(&timed, sample);
		}
		ck_assert_ptr_null(scan_next(scan));
		scan_close(scan);
	}
	forget();
}
END_TEST

static void expect_slices(const struct node *node)
{
	static char got[200000];
	list_lines(node);
	ck_assert_int_eq(events_size(trace, node), text.length);
	struct events_reader *reader = events_open(trace, node);
	uint64_t offset = text.length;
	for (int i = 0; i < 60; i++) {
		size_t length = (size_t)random_below(&seed, sizeof got);
		offset = i % 10 < 4   ? offset - LESSER(offset, length)
			 : i % 10 < 7 ? offset
				      : (uint64_t)random_below(&seed, text.length + 9);
		size_t wanted = LESSER(length, text.length - LESSER(offset, text.length));
		ck_assert_int_eq(events_read(reader, got, length, offset), wanted);
		ck_assert_msg(!wanted || memcmp(got, text.data + offset, wanted) == 0, "at %" PRIu64, offset);
		offset += i % 10 < 4 ? 0 : length;
	}
	events_close(reader);
}

START_TEST(a_read_at_any_offset_is_that_slice_of_the_whole)
{
	invent(_i);
	expect_slices(NULL);
	if (trace->node_count)
		expect_slices(&trace->nodes[trace->node_count - 1]);
	forget();
}
END_TEST

START_TEST(damage_after_opening_moves_no_other_line)
{
	invent(4);
	const struct chunk *victim = &trace->tracks[0].chunks[1];
	ck_assert_int_eq(pwrite(trace->fd, "spoilt", 6, (off_t)chunk_end(victim) - 6), 6);
	size_t end = strlen(LINE_HEADER) + victim->text_so_far, start = end - victim->text_bytes;
	char *got = allocate(text.length, 1);
	for (size_t from = 0; from < text.length; from += text.length / 7) {
		struct events_reader *reader = events_open(trace, NULL);
		ck_assert_int_eq(events_read(reader, got + from, text.length, from), text.length - from);
		ck_assert(memcmp(got, text.data, start) == 0 &&
			  memcmp(got + end, text.data + end, text.length - end) == 0);
		ck_assert(memcmp(got + start, "#damaged\n#damaged\n", 18) == 0 && got[end - 1] == '\n');
		events_close(reader);
	}
	ck_assert_ptr_nonnull(strstr(trace_damage(trace, 0), "node 0 is damaged from "));
	free(got);
	trace_close(trace);
}
END_TEST

static bool always(void *context)
{
	return context;
}

START_TEST(an_interrupt_fails_a_read_and_spoils_no_later_one)
{
	invent(4);
	char got[100];
	struct events_reader *reader = events_open(trace, NULL);
	for (uint64_t offset = 100; offset < text.length - sizeof got; offset += text.length / 2) {
		interrupt_watch(always, got);
		ck_assert_int_eq(events_read(reader, got, sizeof got, offset), -1);
		ck_assert_str_eq(fault_text(), "interrupted");
		interrupt_watch(NULL, NULL);
		ck_assert_int_eq(events_read(reader, got, sizeof got, offset), sizeof got);
		ck_assert_mem_eq(got, text.data + offset, sizeof got);
	}
	events_close(reader);
	forget();
}
END_TEST

enum { WIDTHS = 48, WIDTH_PAIRS = WIDTHS * WIDTHS };

/* All ones, or a one and zeros, in each pair of widths: first rising slowly, and then leaping. */
static struct event timed_call(int number, int64_t end_before)
{
	int pair = (number < WIDTH_PAIRS ? number : number * 1013) % WIDTH_PAIRS;
	int64_t gap = (2LL << pair / WIDTHS) - 1, dur = number % 5 ? (2LL << pair % WIDTHS) - 1 : 1LL << pair % WIDTHS;
	struct event call = event_blank(KIND_CALL, 0, end_before + gap);
	call.dur = dur;
	call.name = word_of("f");
	return call;
}

static int write_timed_calls(struct writer *writer, void *context)
{
	(void)context;
	struct event call = {0};
	int result = 0;
	for (int i = 0; i < 2 * WIDTH_PAIRS; i++) {
		call = timed_call(i, event_end(&call));
		result |= writer_add(writer, &call);
	}
	return result;
}

START_TEST(times_of_any_two_widths_come_back_equal)
{
	struct trace *timed = trace_derive("widths", write_timed_calls, NULL);
	struct scan *scan = scan_open(timed, (struct selection){0});
	struct event call = {0};
	for (int i = 0; i < 2 * WIDTH_PAIRS; i++) {
		const struct event *got = scan_next(scan);
		call = timed_call(i, event_end(&call));
		ck_assert(got && got->time == call.time && got->dur == call.dur);
	}
	ck_assert(!scan_next(scan));
	ck_assert_int_eq(scan_close(scan), 0);
	trace_close(timed);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, events_come_back_equal_also_through_text, 0, COUNT(shapes));
	tcase_add_loop_test(tests, a_scan_selects_and_resumes_anywhere, 1, COUNT(shapes));
	tcase_add_loop_test(tests, a_timeless_scan_keeps_the_order_and_all_else, 1, COUNT(shapes));
	tcase_add_loop_test(tests, a_read_at_any_offset_is_that_slice_of_the_whole, 0, COUNT(shapes));
	tcase_add_test(tests, times_of_any_two_widths_come_back_equal);
	tcase_add_test(tests, damage_after_opening_moves_no_other_line);
	tcase_add_test(tests, an_interrupt_fails_a_read_and_spoils_no_later_one);
}
