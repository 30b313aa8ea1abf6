/* Writes a large trace quickly: a ring of nodes that compute, exchange with both neighbours and, now and then, reduce.
 *
 *	generate NODES EVENTS FILE [THREADS]
 *
 * With THREADS, it has what a recording has by default: definitions, call paths, samples and the resident size.
 * With more than one, each step computes in a parallel region of so many.
 */
#include <stdio.h>
#include <stdlib.h>

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/writer.h"

enum { STEP_NANOSECONDS = 100000, STEPS_A_REDUCTION = 4, EVENTS_A_REDUCTION = 13 * STEPS_A_REDUCTION + 2 };
enum { STEPS_A_SAMPLE = STEPS_A_REDUCTION, KERNELS = 8 };
enum routine { IRECV, ISEND, WAITALL, ALLREDUCE, OMP_PARALLEL, OMP_IDLE, OMP_JOIN, ROUTINES };

/* The numbers of the paths. Each routine above is called from one, and each kernel is the end of one. */
enum { IN_MAIN = 1, IN_SOLVE, OF_ROUTINES, OF_KERNELS = OF_ROUTINES + ROUTINES };

struct ring {
	struct writer *writer;
	int32_t nodes, node, threads;
	int64_t now, idle_since, requests;
	uint64_t noise;
	struct event calls[ROUTINES], with_request, with_result, samples[KERNELS];
	int result;
};

static int64_t jitter(struct ring *ring, int64_t least, uint32_t range)
{
	ring->noise = ring->noise * 6364136223846793005u + 1442695040888963407u;
	return least + (int64_t)((ring->noise >> 32) * range >> 32);
}

static struct event call(struct ring *ring, enum routine routine, int64_t dur)
{
	struct event event = ring->calls[routine];
	event.node = ring->node;
	event.time = ring->now + jitter(ring, 30, 100);
	event.dur = dur;
	ring->now = event_end(&event);
	ring->result |= writer_add(ring->writer, &event);
	event.dur = event.path = 0;
	event.comm = ring->with_request.comm;
	return event;
}

/* Side 0 sends to the right and receives from the left. */
static void request(struct ring *ring, struct event line, enum kind kind, int side, int64_t number)
{
	line.kind = kind;
	if (kind != KIND_DONE) {
		line.peer = (ring->node + ((kind == KIND_SEND) == (side == 0) ? 1 : ring->nodes - 1)) % ring->nodes;
		line.tag = side;
		line.bytes = kind == KIND_POST ? NONE : 4096;
	}
	line.attrs = ring->with_request.attrs;
	line.value_count = 1;
	line.values[0] = ring->requests + number;
	ring->result |= writer_add(ring->writer, &line);
}

static void put_line(struct ring *ring, struct event line, int32_t thread, int64_t time, int64_t dur)
{
	line.node = ring->node;
	line.thread = thread;
	line.time = time;
	line.dur = dur;
	ring->result |= writer_add(ring->writer, &line);
}

/* The team's threads work until `now`, and then idle into the next step. */
static void compute(struct ring *ring, int64_t number)
{
	int64_t start = number * STEP_NANOSECONDS, fork = start + 1000, join = ring->now - 500;
	for (enum routine routine = OMP_PARALLEL; routine < ROUTINES; routine++)
		ring->calls[routine].values[0] = number + 1;
	for (int32_t thread = 0; thread < ring->threads; thread++) {
		int64_t share = fork + jitter(ring, 600, 400);
		if (thread)
			put_line(ring, ring->calls[OMP_IDLE], thread, ring->idle_since, share - ring->idle_since);
		else if (ring->threads > 1)
			put_line(ring, ring->calls[OMP_PARALLEL], 0, fork, 500);
		if (number % STEPS_A_SAMPLE == 0)
			put_line(ring, ring->samples[jitter(ring, 0, KERNELS)], thread,
				 start + jitter(ring, 3000, 50000), 0);
		int64_t done = thread == (number + ring->node) % ring->threads ? join : join - jitter(ring, 0, 5000);
		if (ring->threads > 1)
			put_line(ring, ring->calls[OMP_JOIN], thread, done, ring->now - done);
	}
	ring->idle_since = ring->now;
}

static void step(struct ring *ring, int64_t number)
{
	int64_t start = number * STEP_NANOSECONDS;
	ring->now = start + jitter(ring, 60000, 20000);
	if (ring->threads)
		compute(ring, number);
	for (int side = 0; side < 2; side++)
		request(ring, call(ring, IRECV, jitter(ring, 100, 200)), KIND_POST, side, 1 + side);
	for (int side = 0; side < 2; side++)
		request(ring, call(ring, ISEND, jitter(ring, 300, 900)), KIND_SEND, side, 3 + side);
	struct event exit = call(ring, WAITALL, start + jitter(ring, 86000, 2000) - ring->now);
	exit.time = ring->now;
	for (int i = 0; i < 4; i++)
		request(ring, exit, i < 2 ? KIND_RECV : KIND_DONE, i, 1 + i);
	ring->requests += 4;
	if ((number + 1) % STEPS_A_REDUCTION)
		return;
	struct event part = call(ring, ALLREDUCE, start + jitter(ring, 95000, 1000) - ring->now);
	part.kind = KIND_COLL;
	part.bytes = part.values[0] = 8;
	part.attrs = ring->with_result.attrs;
	part.value_count = 1;
	ring->result |= writer_add(ring->writer, &part);
}

static struct event line_of(enum kind kind, const char *name, int line, const char *attrs, int64_t path)
{
	struct event event = event_blank(kind, 0, 0);
	event.name = word_of(name);
	event.site = line ? word_format("ring.c:%d", line) : NULL;
	event.path = path;
	attrs_parse(&event, attrs, strlen(attrs));
	return event;
}

static void define(struct ring *ring, struct event line)
{
	put_line(ring, line, 0, 0, 0);
}

static void define_node(struct ring *ring)
{
	char attrs[128];
	snprintf(attrs, sizeof attrs, "host=h%d,pid=%d,program=ring,cores=%d,rank=%d", ring->node / 64,
		 1000 + ring->node % 64, 64 * ring->threads, ring->node);
	define(ring, line_of(KIND_DEF, "node", 0, attrs, 0));
	define(ring, line_of(KIND_DEF, "probe", 0, "call=20,line=5", 0));
	define(ring, line_of(KIND_DEF, "path", 90, "routine=main", IN_MAIN));
	define(ring, line_of(KIND_DEF, "path", 30, "parent=1,routine=solve", IN_SOLVE));
	for (int i = 0; i < ROUTINES; i++)
		define(ring, line_of(KIND_DEF, "path", 40 + LESSER(i, OMP_PARALLEL),
				     i < OMP_PARALLEL ? "parent=1,routine=exchange" : "parent=1,routine=solve",
				     OF_ROUTINES + i));
	for (int i = 0; i < KERNELS; i++) {
		snprintf(attrs, sizeof attrs, "parent=%d,routine=kernel_%d", IN_SOLVE, i);
		define(ring, line_of(KIND_DEF, "path", 0, attrs, OF_KERNELS + i));
	}
	for (int32_t thread = 0; thread < ring->threads && ring->threads > 1; thread++)
		put_line(ring, line_of(KIND_DEF, "track", 0, "kind=thread,name=ring,sync=1", 0), thread, 0, 0);
	define(ring, line_of(KIND_COUNT, "(resident)", 0, "value=16953344,shared=13307904", 0));
}

static void prepare_paths(struct ring *ring)
{
	for (int i = 0; i < ROUTINES; i++)
		ring->calls[i].path = OF_ROUTINES + LESSER(i, OMP_PARALLEL);
	for (int i = OMP_PARALLEL; i < ROUTINES; i++) {
		ring->calls[i].site = ring->calls[OMP_PARALLEL].site;
		attrs_set_number(&ring->calls[i], ATTR_TEAM, 0);
		attrs_set_number(&ring->calls[i], ATTR_SIZE, ring->threads);
	}
	attrs_set_number(&ring->calls[OMP_JOIN], ATTR_ROUND, 0);
	for (int i = 0; i < KERNELS; i++)
		ring->samples[i] =
			line_of(KIND_SAMPLE, word_format("kernel_%d", i)->text, 10 + i,
				word_format("stack=main;solve;kernel_%d,period=%d", i, STEPS_A_SAMPLE * 70000)->text,
				OF_KERNELS + i);
}

static void prepare(struct ring *ring)
{
	static const char *const names[ROUTINES] = {"MPI_Irecv",    "MPI_Isend", "MPI_Waitall", "MPI_Allreduce",
						    "omp_parallel", "omp_idle",	 "omp_join"};
	for (int i = 0; i < ROUTINES; i++) {
		ring->calls[i] = event_blank(KIND_CALL, 0, 0);
		ring->calls[i].name = word_of(names[i]);
		ring->calls[i].comm = i == WAITALL || i >= OMP_PARALLEL ? NULL : ident_of("world");
		ring->calls[i].site = word_format("ring.c:%d", 40 + i);
	}
	ring->with_request.comm = ident_of("world");
	attrs_set_number(&ring->with_request, "req", 0);
	attrs_set_number(&ring->with_result, "in", 0);
	if (ring->threads)
		prepare_paths(ring);
}

static int generate(struct ring *ring, int64_t events)
{
	int64_t of_threads = ring->threads * (1 + (ring->threads > 1) * 2 * STEPS_A_REDUCTION);
	int64_t a_round = (EVENTS_A_REDUCTION + of_threads) * ring->nodes;
	int64_t steps = (events + a_round - 1) / a_round * STEPS_A_REDUCTION;
	prepare(ring);
	for (ring->node = 0; ring->node < ring->nodes && ring->result == 0; ring->node++) {
		ring->requests = ring->idle_since = 0;
		if (ring->threads)
			define_node(ring);
		for (int64_t number = 0; number < steps && ring->result == 0; number++)
			step(ring, number);
	}
	if (ring->result == 0)
		return writer_finish(ring->writer);
	writer_abandon(ring->writer);
	return -1;
}

int main(int argc, char **argv)
{
	struct ring ring = {.nodes = argc == 4 || argc == 5 ? atoi(argv[1]) : 0,
			    .threads = argc == 5 ? atoi(argv[4]) : 0};
	if (ring.nodes < 1 || ring.threads < 0) {
		say("usage: generate NODES EVENTS FILE [THREADS]");
		return 2;
	}
	ring.writer = writer_create(argv[3]);
	if (ring.writer && generate(&ring, (int64_t)strtod(argv[2], NULL)) == 0)
		return 0;
	say("%s", fault_text());
	return 1;
}
