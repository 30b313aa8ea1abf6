#include "filters/replay/rota.h"

#include <stdlib.h>
#include <string.h>

#include "filters/replay/costs.h"

enum {
	STEPS_IN_ALL = 1 << 16, /* of one turn for every node, if that leaves each between the next two */
	STEPS_MIN = 8,
	STEPS_MAX = 256,
	STEPS_A_ROUND = 1 << 15,
};

struct spot {
	int64_t clock;
	size_t rank; /* breaks ties */
};

struct seat {
	int64_t clock;
	enum outcome outcome;
	bool listed;
};

struct rota {
	const struct share *share;
	struct pass pass;
	struct seat *seats;
	int steps_a_turn;
	struct buffer ready; /* a heap of spots, ranked by index */
	/* Only a stalemate brings the heap of blocked nodes up to date, from the list of those that blocked since. */
	struct buffer blocked, newly_blocked;
	struct buffer *outboxes, inbox;
	bool posted;
	int64_t slowest; /* no clock of an unfinished node here is before it */
	size_t steps_unsurveyed;
	/* How far this rank had come one and two rounds' worth of steps ago. It waits for ranks behind the latter. */
	int64_t furthest, marks[2];
	size_t steps_unmarked;
	int64_t surrenders;
};

static bool before(struct spot a, struct spot b)
{
	return a.clock < b.clock || (a.clock == b.clock && a.rank < b.rank);
}

static void heap_push(struct buffer *heap, struct spot spot)
{
	size_t at = BUFFER_COUNT(heap, struct spot);
	need(buffer_room(heap, sizeof spot));
	heap->length += sizeof spot;
	struct spot *spots = BUFFER_ITEMS(heap, struct spot);
	for (; at && before(spot, spots[(at - 1) / 2]); at = (at - 1) / 2)
		spots[at] = spots[(at - 1) / 2];
	spots[at] = spot;
}

static struct spot heap_top(const struct buffer *heap)
{
	return heap->length ? *BUFFER_ITEMS(heap, struct spot) : (struct spot){INT64_MAX, INT64_MAX};
}

static void heap_pop(struct buffer *heap)
{
	heap->length -= sizeof(struct spot);
	size_t count = BUFFER_COUNT(heap, struct spot), at = 0;
	struct spot *spots = BUFFER_ITEMS(heap, struct spot), moving = spots[count];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && before(spots[child + 1], spots[child]);
		if (!before(spots[child], moving))
			break;
		spots[at] = spots[child];
	}
	spots[at] = moving;
}

struct rota *rota_open(const struct share *share, struct pass pass)
{
	struct rota *rota = allocate(1, sizeof *rota);
	size_t steps = STEPS_IN_ALL / (share->trace->node_count + 1);
	*rota = (struct rota){.share = share,
			      .pass = pass,
			      .seats = allocate(share->count, sizeof *rota->seats),
			      .steps_a_turn = (int)LESSER(GREATER(steps, STEPS_MIN), STEPS_MAX),
			      .outboxes = allocate((size_t)share->crew->size, sizeof *rota->outboxes),
			      .slowest = -TIME_MAX,
			      .furthest = -TIME_MAX,
			      .marks = {-TIME_MAX, -TIME_MAX}};
	for (size_t i = 0; i < share->count; i++) {
		rota->seats[i].clock = -TIME_MAX;
		heap_push(&rota->ready, (struct spot){-TIME_MAX, i});
	}
	return rota;
}

void rota_send(struct rota *rota, int rank, const void *letter, size_t length)
{
	if (rank == rota->share->crew->rank) {
		rota->pass.receive(rota->pass.context, letter);
		return;
	}
	size_t *envelope = need(buffer_room(&rota->outboxes[rank], sizeof length + length));
	*envelope = length;
	memcpy(envelope + 1, letter, length);
	rota->outboxes[rank].length += sizeof length + length;
	rota->posted = true;
}

static void swap_letters(struct rota *rota)
{
	const struct crew *crew = rota->share->crew;
	if (crew->size == 1)
		return;
	crew->swap(crew, rota->outboxes, &rota->inbox);
	rota->posted = false;
	for (size_t at = 0; at < rota->inbox.length;) {
		const size_t *envelope = (const void *)(rota->inbox.data + at);
		rota->pass.receive(rota->pass.context, envelope + 1);
		at += sizeof *envelope + *envelope;
	}
}

void rota_wake(struct rota *rota, size_t index)
{
	struct seat *seat = &rota->seats[index];
	if (seat->outcome == TURN_BLOCKED) {
		seat->outcome = TURN_OVER;
		heap_push(&rota->ready, (struct spot){seat->clock, index});
	}
}

/* The steps taken, or -1. */
static int take_turn(struct rota *rota)
{
	struct turn turn = {.index = heap_top(&rota->ready).rank, .steps = rota->steps_a_turn};
	struct seat *seat = &rota->seats[turn.index];
	heap_pop(&rota->ready);
	turn.clock = seat->clock;
	seat->outcome = rota->pass.turn(rota->pass.context, &turn);
	seat->clock = turn.clock;
	rota->furthest = GREATER(rota->furthest, turn.clock);
	if (seat->outcome == TURN_OVER)
		heap_push(&rota->ready, (struct spot){turn.clock, turn.index});
	if (seat->outcome == TURN_BLOCKED && !seat->listed) {
		seat->listed = true;
		*BUFFER_PUSH(&rota->newly_blocked, size_t) = turn.index;
	}
	return seat->outcome == TURN_FAILED ? -1 : 1 + rota->steps_a_turn - GREATER(turn.steps, 0);
}

/* Looks at every node only as often as the steps taken pay for it. */
static void survey(struct rota *rota, size_t steps)
{
	if ((rota->steps_unmarked += steps) >= STEPS_A_ROUND + rota->share->count * STEPS_MIN) {
		rota->marks[0] = rota->marks[1];
		rota->marks[1] = rota->furthest;
		rota->steps_unmarked = 0;
	}
	if ((rota->steps_unsurveyed += steps + STEPS_MIN) < rota->share->count)
		return;
	rota->steps_unsurveyed = 0;
	rota->slowest = INT64_MAX;
	for (size_t i = 0; i < rota->share->count; i++)
		if (rota->seats[i].outcome != TURN_DONE)
			rota->slowest = LESSER(rota->slowest, rota->seats[i].clock);
}

static int work(struct rota *rota, int64_t horizon)
{
	size_t steps = 0;
	while (steps < STEPS_A_ROUND && rota->ready.length && heap_top(&rota->ready).clock <= horizon) {
		int taken = take_turn(rota);
		if (taken < 0)
			return -1;
		steps += (size_t)taken;
	}
	survey(rota, steps);
	return 0;
}

/* Among nodes blocked at one moment, those that wait for the future come first. */
static struct spot blocked_spot(const struct rota *rota, size_t index)
{
	const struct seat *seat = &rota->seats[index];
	bool unfounded = rota->pass.unfounded && rota->pass.unfounded(rota->pass.context, index);
	return (struct spot){seat->clock, (size_t)rota->share->nodes[index].number + (unfounded ? 0 : NODES_MAX)};
}

static struct spot earliest_blocked(struct rota *rota)
{
	BUFFER_EACH (&rota->newly_blocked, size_t, index) {
		rota->seats[*index].listed = false;
		if (rota->seats[*index].outcome == TURN_BLOCKED)
			heap_push(&rota->blocked, blocked_spot(rota, *index));
	}
	rota->newly_blocked.length = 0;
	while (rota->blocked.length) {
		struct spot top = heap_top(&rota->blocked);
		size_t index = share_index(rota->share, (int32_t)(top.rank % NODES_MAX));
		bool current = rota->seats[index].outcome == TURN_BLOCKED && rota->seats[index].clock == top.clock;
		if (current && blocked_spot(rota, index).rank == top.rank)
			break;
		heap_pop(&rota->blocked);
		if (current)
			heap_push(&rota->blocked, blocked_spot(rota, index));
	}
	return heap_top(&rota->blocked);
}

/* False if no node is blocked, on any rank. */
static bool break_stalemate(struct rota *rota)
{
	struct spot own = earliest_blocked(rota);
	int64_t clock = own.clock;
	crew_least(rota->share->crew, &clock, 1);
	if (clock == INT64_MAX)
		return false;
	int64_t rank = own.clock == clock ? (int64_t)own.rank : INT64_MAX;
	crew_least(rota->share->crew, &rank, 1);
	if (own.clock == clock && (int64_t)own.rank == rank) {
		size_t index = share_index(rota->share, (int32_t)(rank % NODES_MAX));
		rota->surrenders++;
		rota->pass.give_up(rota->pass.context, index);
		rota_wake(rota, index);
	}
	return true;
}

static void tell_progress(const struct trace *trace, int64_t clock)
{
	int64_t done = clock < 0 ? trace->end + clock : clock - trace->start;
	if (clock != INT64_MAX && done > 0 && done <= trace->end - trace->start)
		progress_tell((uint64_t)time_share((int64_t)trace->events, done, trace->end - trace->start),
			      trace->events);
}

int rota_run(struct rota *rota)
{
	enum { SLOWEST, NEXT_READY, QUIET, FIGURES };
	for (int64_t horizon = INT64_MAX;;) {
		if (work(rota, horizon) < 0)
			return -1;
		swap_letters(rota);
		int64_t all[FIGURES] = {rota->slowest, heap_top(&rota->ready).clock, !rota->posted};
		crew_least(rota->share->crew, all, FIGURES);
		if (all[NEXT_READY] == INT64_MAX && all[QUIET] && !break_stalemate(rota))
			return 0;
		tell_progress(rota->share->trace, all[SLOWEST]);
		if (rota->pass.settled)
			rota->pass.settled(rota->pass.context, all[SLOWEST]);
		horizon = all[SLOWEST] >= rota->marks[0] ? INT64_MAX : rota->marks[0];
		if (all[QUIET] && all[NEXT_READY] != INT64_MAX)
			horizon = GREATER(horizon, all[NEXT_READY]);
	}
}

int64_t rota_close(struct rota *rota)
{
	int64_t surrenders = rota->surrenders;
	for (int rank = 0; rank < rota->share->crew->size; rank++)
		buffer_free(&rota->outboxes[rank]);
	buffer_free(&rota->inbox);
	buffer_free(&rota->ready);
	buffer_free(&rota->blocked);
	buffer_free(&rota->newly_blocked);
	free(rota->outboxes);
	free(rota->seats);
	free(rota);
	return surrenders;
}
