/* Writes a large trace quickly: a ring of nodes that compute, exchange with both neighbours and, now and then, reduce.
 *
 *	generate NODES EVENTS FILE
 */
#include <stdlib.h>

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/writer.h"

enum { STEP_NANOSECONDS = 100000, STEPS_A_REDUCTION = 4, EVENTS_A_REDUCTION = 13 * STEPS_A_REDUCTION + 2 };
enum routine { IRECV, ISEND, WAITALL, ALLREDUCE, ROUTINES };

struct ring {
	struct writer *writer;
	int32_t nodes, node;
	int64_t now, requests;
	uint64_t noise;
	struct event calls[ROUTINES], with_request, with_result;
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
	event.dur = 0;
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

static void step(struct ring *ring, int64_t number)
{
	int64_t start = number * STEP_NANOSECONDS;
	ring->now = start + jitter(ring, 60000, 20000);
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

static void prepare(struct ring *ring)
{
	static const char *const names[ROUTINES] = {"MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"};
	for (int i = 0; i < ROUTINES; i++) {
		ring->calls[i] = event_blank(KIND_CALL, 0, 0);
		ring->calls[i].name = word_of(names[i]);
		ring->calls[i].comm = i == WAITALL ? NULL : ident_of("world");
		ring->calls[i].site = word_format("ring.c:%d", 40 + i);
	}
	ring->with_request.comm = ident_of("world");
	attrs_set_number(&ring->with_request, "req", 0);
	attrs_set_number(&ring->with_result, "in", 0);
}

static int generate(struct ring *ring, int64_t events)
{
	int64_t a_round = (int64_t)EVENTS_A_REDUCTION * ring->nodes;
	int64_t steps = (events + a_round - 1) / a_round * STEPS_A_REDUCTION;
	prepare(ring);
	for (ring->node = 0; ring->node < ring->nodes && ring->result == 0; ring->node++) {
		ring->requests = 0;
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
	struct ring ring = {.nodes = argc == 4 ? atoi(argv[1]) : 0};
	if (ring.nodes < 1) {
		say("usage: generate NODES EVENTS FILE");
		return 2;
	}
	ring.writer = writer_create(argv[3]);
	if (ring.writer && generate(&ring, (int64_t)strtod(argv[2], NULL)) == 0)
		return 0;
	say("%s", fault_text());
	return 1;
}
