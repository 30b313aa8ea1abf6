/* Seeded properties of time/ and only/, on random runs whose messages and collectives carry serial numbers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filters/model/match.h"
#include "filters/tables/tables.h"
#include "filters/views/views.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/writer.h"
#include "t/unit/unit.h"

enum { SEEDS = 40, NODES = 5, NAMES = 4, DEPTH = 6, BURST = 4 };

static const char *const names[NAMES] = {"alpha", "beta", "MPI_Send", "MPI_Allreduce"};

struct run {
	unsigned seed;
	int steps;
	int64_t skew;  /* each node's clock is so much further ahead */
	bool new_tags; /* one for each burst */
	int waiter;    /* the thread that completes what was posted */
	int64_t tag;
	struct writer *writer;
	int64_t clocks[NODES][2], serial, rounds;
	struct event regions[NODES][2][DEPTH];
	int depths[NODES][2];
};

static int64_t pick(struct run *run, int64_t bound)
{
	return rand_r(&run->seed) % bound;
}

static void put(struct run *run, struct event event)
{
	event.time += event.node * run->skew;
	ck_assert_int_eq(writer_add(run->writer, &event), 0);
}

/* A call that starts soon, and ends no earlier than `ready`. */
static struct event call(struct run *run, int node, int thread, const char *name, int64_t ready)
{
	struct event event = event_blank(KIND_CALL, node, run->clocks[node][thread] + pick(run, 30));
	event.thread = thread;
	event.name = word_of(name);
	event.dur = GREATER(ready - event.time, 0) + pick(run, 30);
	run->clocks[node][thread] = event_end(&event);
	put(run, event);
	return event;
}

static void put_end(struct run *run, struct event event, enum kind kind, int peer, int64_t serial, int64_t request)
{
	event.time = kind == KIND_RECV ? event_end(&event) : event.time;
	event.kind = kind;
	event.dur = 0;
	event.peer = peer;
	event.tag = run->tag;
	event.bytes = serial;
	if (request)
		attrs_set_number(&event, "req", request);
	put(run, event);
}

/* Some messages on one channel, received one by one, or posted first and completed in reverse. */
static void burst(struct run *run)
{
	int from = pick(run, NODES), to = (from + 1 + pick(run, NODES - 1)) % NODES, count = 1 + pick(run, BURST);
	bool posted = pick(run, 2);
	run->tag += run->new_tags;
	int64_t sent[BURST];
	for (int i = 0; i < count; i++) {
		if (posted)
			put_end(run, call(run, to, 0, "MPI_Irecv", 0), KIND_POST, pick(run, 3) ? from : NONE, NONE,
				run->serial + i + 1);
		struct event send = call(run, from, 0, "MPI_Send", 0);
		put_end(run, send, KIND_SEND, to, run->serial + i, 0);
		sent[i] = send.time + 1;
	}
	for (int turn = 0; turn < count; turn++) {
		int i = posted ? count - 1 - turn : turn;
		int thread = posted ? run->waiter : 0;
		run->clocks[to][thread] = GREATER(run->clocks[to][thread], run->clocks[to][0] + 1);
		struct event wait = call(run, to, thread, posted ? "MPI_Wait" : "MPI_Recv", sent[i]);
		put_end(run, wait, KIND_RECV, from, run->serial + i, posted ? run->serial + i + 1 : 0);
	}
	run->serial += count;
}

static void collective(struct run *run)
{
	bool waits = pick(run, 3);
	int64_t ready = 0;
	for (int node = 0; node < NODES && waits; node++)
		ready = GREATER(ready, run->clocks[node][0] + 30);
	run->rounds++;
	for (int node = 0; node < NODES; node++)
		put_end(run, call(run, node, 0, waits ? "MPI_Allreduce" : "MPI_Reduce", ready), KIND_COLL, NONE,
			run->rounds, 0);
}

static void enter_or_leave(struct run *run, int node, int thread, bool leaves)
{
	int *depth = &run->depths[node][thread];
	struct event event = event_blank(KIND_ENTER, node, run->clocks[node][thread] += pick(run, 30));
	event.thread = thread;
	if (*depth == DEPTH || (*depth && leaves)) {
		const struct event *enter = &run->regions[node][thread][--*depth];
		event.kind = KIND_LEAVE;
		event.name = enter->name;
		event.dur = event.time - enter->time;
	} else {
		event.name = word_of(names[pick(run, 2)]);
		run->regions[node][thread][(*depth)++] = event;
	}
	put(run, event);
}

/* Some regions are never left, as in a run that was killed. */
static int write_run(struct writer *writer, void *context)
{
	struct run *run = context;
	run->writer = writer;
	for (int step = 0; step < run->steps; step++) {
		int64_t choice = pick(run, 10);
		if (choice < 3)
			burst(run);
		else if (choice == 3)
			collective(run);
		else if (choice == 4)
			call(run, pick(run, NODES), 1, "MPI_Send", 0);
		else
			enter_or_leave(run, pick(run, NODES), pick(run, 2), pick(run, 2));
	}
	return 0;
}

struct viewing {
	view_function *view;
	struct trace *trace;
	const char *argument;
};

static int write_view(struct writer *writer, void *context)
{
	const struct viewing *viewing = context;
	return viewing->view(viewing->trace, viewing->argument, writer);
}

static struct trace *view_of(view_function *view, struct trace *trace, const char *argument)
{
	struct trace *derived = trace_derive("view", write_view, &(struct viewing){view, trace, argument});
	ck_assert_msg(derived, "%s: %s", argument, fault_text());
	return derived;
}

static struct trace *window_of(struct trace *trace, int64_t from, int64_t until)
{
	return view_of(window_view, trace, word_format("%" PRId64 "ns-%" PRId64 "ns", from, until)->text);
}

/* Adds the columns `time` and `self` of the trace's profile, in nanoseconds, and closes the trace. */
static void add_profile(struct trace *trace, int64_t sums[NAMES][2], int sign)
{
	struct sink sink = {0};
	ck_assert_int_eq(table_write(profile_table, trace, &sink, TABLE_CSV), 0);
	sink_bytes(&sink, "", 1);
	for (int i = 0; i < NAMES; i++) {
		char *cell = strstr(sink.held.data, word_format("\n%s,", names[i])->text);
		cell = cell ? strchr(strchr(cell, ',') + 1, ',') : NULL;
		for (int column = 0; cell && column < 2; column++)
			sums[i][column] += sign * (int64_t)(strtold(cell + 1, &cell) * SECOND + 0.5L);
	}
	sink_close(&sink);
	trace_close(trace);
}

static void assert_sums_to(int64_t sums[NAMES][2], struct trace *whole)
{
	for (int i = 0; i < NAMES; i++)
		ck_assert_int_gt(sums[i][0], 0);
	add_profile(whole, sums, -1);
	for (int i = 0; i < NAMES; i++)
		ck_assert_msg(!sums[i][0] && !sums[i][1], "%s is off by %" PRId64 " ns, and its self by %" PRId64,
			      names[i], sums[i][0], sums[i][1]);
}

START_TEST(random_windows_add_up)
{
	struct run run = {.seed = _i, .steps = 300};
	struct trace *trace = trace_derive("run", write_run, &run);
	int64_t sums[NAMES][2] = {0};
	for (int64_t from = 0, until; from <= trace->end; from = until) {
		until = from + 1 + pick(&run, pick(&run, 2) ? 20 : trace->end / 4);
		add_profile(window_of(trace, from, until), sums, 1);
	}
	assert_sums_to(sums, trace);
}
END_TEST

START_TEST(random_subsets_of_stacked_windows_add_up)
{
	struct run run = {.seed = _i, .steps = 300};
	struct trace *trace = trace_derive("run", write_run, &run);
	char lists[2][32] = {"0", "1"};
	for (int node = 2; node < NODES; node++) {
		char *list = lists[pick(&run, 2)];
		sprintf(list + strlen(list), ",%d", node);
	}
	int64_t sums[NAMES][2] = {0}, edges[] = {0, 1 + pick(&run, trace->end), trace->end + 1};
	for (int part = 0; part < 4; part++) {
		int64_t from = edges[part / 2], until = edges[part / 2 + 1];
		struct trace *wider = window_of(trace, from / 2, until + pick(&run, 500));
		struct trace *subset = view_of(only_view, wider, lists[part % 2]);
		add_profile(window_of(subset, from, until), sums, 1);
		trace_close(subset);
		trace_close(wider);
	}
	assert_sums_to(sums, trace);
}
END_TEST

static int count_true_pair(const struct message *message, void *count)
{
	if (message->send.time == NONE || message->recv.time == NONE)
		return 0;
	ck_assert_int_eq(message->send.bytes, message->recv.bytes);
	++*(int64_t *)count;
	return 0;
}

/* On every node, a collective's place in the window must be as far from its true round. */
static void assert_rounds_are_level(struct trace *window)
{
	int64_t places[NODES] = {0}, distance = INT64_MIN;
	struct scan *scan = scan_open(window, (struct selection){0});
	for (const struct event *event; (event = scan_next(scan));) {
		places[event->node] += event->kind == KIND_COLL ? 1 : attrs_number(event, "coll", 0);
		if (event->kind != KIND_COLL)
			continue;
		distance = distance == INT64_MIN ? event->bytes - places[event->node] : distance;
		ck_assert_int_eq(event->bytes - places[event->node], distance);
	}
	scan_close(scan);
}

static void assert_edge_is_true(struct trace *trace, const struct run *run, struct trace *window, struct window bounds)
{
	char *ends_inside = allocate(run->serial, 1);
	int64_t whole = 0, paired = 0;
	struct scan *scan = scan_open(trace, (struct selection){.from = bounds.from, .until = bounds.until});
	for (const struct event *event; (event = scan_next(scan));)
		if (event->kind == KIND_SEND || event->kind == KIND_RECV)
			whole += ++ends_inside[event->bytes] == 2;
	scan_close(scan);
	free(ends_inside);
	assert_rounds_are_level(window);
	ck_assert_int_eq(messages_each(window, count_true_pair, &paired), 0);
	ck_assert_int_eq(paired, whole);
}

static void try_edges(struct run run, int windows, bool far)
{
	struct trace *trace = trace_derive("run", write_run, &run);
	ck_assert_int_eq(trace->checkpoints.length > 0, far);
	for (int i = 0; i < windows; i++) {
		int64_t from = trace->end - 1 - pick(&run, trace->end);
		struct window bounds = {from, from + 1 + pick(&run, 2000), NULL};
		struct trace *wider = window_of(trace, GREATER(from - 100, 0), bounds.until + 100);
		struct trace *window = window_of(i % 2 ? wider : trace, bounds.from, bounds.until);
		assert_edge_is_true(trace, &run, window, bounds);
		trace_close(window);
		trace_close(wider);
	}
	trace_close(trace);
}

START_TEST(edges_shift_no_pairs)
{
	try_edges((struct run){.seed = _i, .steps = 300, .skew = _i % 4 * 70, .waiter = _i % 3 == 1}, 30, false);
}
END_TEST

START_TEST(edges_after_checkpoints_shift_no_pairs)
{
	try_edges((struct run){.seed = 1, .steps = 130000, .skew = 150, .new_tags = _i == 1, .waiter = _i == 2}, 16,
		  true);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, random_windows_add_up, 0, SEEDS);
	tcase_add_loop_test(tests, random_subsets_of_stacked_windows_add_up, 0, SEEDS);
	tcase_add_loop_test(tests, edges_shift_no_pairs, 0, SEEDS);
	tcase_add_loop_test(tests, edges_after_checkpoints_shift_no_pairs, 0, 3);
}
