#include "filters/replay/engine/scheduler.h"

#include <stdlib.h>
#include <string.h>

enum {
	STEPS_IN_ALL = 1 << 16, /* of one turn for every node, if that leaves each between the next two */
	STEPS_MIN = 8,
	STEPS_MAX = 256,
	STEPS_A_ROUND = 1 << 15,
};

struct queue_place {
	int64_t clock;
	size_t rank; /* breaks ties */
};

struct node_state {
	int64_t clock;
	enum outcome outcome;
	bool listed;
};

struct scheduler {
	const struct partition *partition;
	struct pass pass;
	struct node_state *seats;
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

static bool before(struct queue_place a, struct queue_place b)
{
	return a.clock < b.clock || (a.clock == b.clock && a.rank < b.rank);
}

static void heap_push(struct buffer *heap, struct queue_place spot)
{
	size_t at = BUFFER_COUNT(heap, struct queue_place);
	must_alloc(buffer_room(heap, sizeof spot));
	heap->length += sizeof spot;
	struct queue_place *spots = BUFFER_ITEMS(heap, struct queue_place);
	for (; at && before(spot, spots[(at - 1) / 2]); at = (at - 1) / 2)
		spots[at] = spots[(at - 1) / 2];
	spots[at] = spot;
}

static struct queue_place heap_top(const struct buffer *heap)
{
	return heap->length ? *BUFFER_ITEMS(heap, struct queue_place) : (struct queue_place){INT64_MAX, INT64_MAX};
}

static void heap_pop(struct buffer *heap)
{
	heap->length -= sizeof(struct queue_place);
	size_t count = BUFFER_COUNT(heap, struct queue_place), at = 0;
	struct queue_place *spots = BUFFER_ITEMS(heap, struct queue_place), moving = spots[count];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && before(spots[child + 1], spots[child]);
		if (!before(spots[child], moving))
			break;
		spots[at] = spots[child];
	}
	spots[at] = moving;
}

struct scheduler *scheduler_open(const struct partition *partition, struct pass pass)
{
	struct scheduler *scheduler = allocate(1, sizeof *scheduler);
	size_t steps = STEPS_IN_ALL / (partition->trace->node_count + 1);
	*scheduler =
		(struct scheduler){.partition = partition,
				   .pass = pass,
				   .seats = allocate(partition->count, sizeof *scheduler->seats),
				   .steps_a_turn = (int)LESSER(GREATER(steps, STEPS_MIN), STEPS_MAX),
				   .outboxes = allocate((size_t)partition->group->size, sizeof *scheduler->outboxes),
				   .slowest = -TIME_MAX,
				   .furthest = -TIME_MAX,
				   .marks = {-TIME_MAX, -TIME_MAX}};
	for (size_t i = 0; i < partition->count; i++) {
		scheduler->seats[i].clock = -TIME_MAX;
		heap_push(&scheduler->ready, (struct queue_place){-TIME_MAX, i});
	}
	return scheduler;
}

void scheduler_send(struct scheduler *scheduler, int rank, const void *packet, size_t length)
{
	if (rank == scheduler->partition->group->rank) {
		scheduler->pass.receive(scheduler->pass.context, packet);
		return;
	}
	size_t *envelope = must_alloc(buffer_room(&scheduler->outboxes[rank], sizeof length + length));
	*envelope = length;
	memcpy(envelope + 1, packet, length);
	scheduler->outboxes[rank].length += sizeof length + length;
	scheduler->posted = true;
}

static void swap_packets(struct scheduler *scheduler)
{
	const struct group *group = scheduler->partition->group;
	if (group->size == 1)
		return;
	group->swap(group, scheduler->outboxes, &scheduler->inbox);
	scheduler->posted = false;
	for (size_t at = 0; at < scheduler->inbox.length;) {
		const size_t *envelope = (const void *)(scheduler->inbox.data + at);
		scheduler->pass.receive(scheduler->pass.context, envelope + 1);
		at += sizeof *envelope + *envelope;
	}
}

void scheduler_wake(struct scheduler *scheduler, size_t index)
{
	struct node_state *seat = &scheduler->seats[index];
	if (seat->outcome == TURN_BLOCKED) {
		seat->outcome = TURN_OVER;
		heap_push(&scheduler->ready, (struct queue_place){seat->clock, index});
	}
}

/* The steps taken, or -1. */
static int take_turn(struct scheduler *scheduler)
{
	struct turn turn = {.index = heap_top(&scheduler->ready).rank, .steps = scheduler->steps_a_turn};
	struct node_state *seat = &scheduler->seats[turn.index];
	heap_pop(&scheduler->ready);
	turn.clock = seat->clock;
	seat->outcome = scheduler->pass.turn(scheduler->pass.context, &turn);
	seat->clock = turn.clock;
	scheduler->furthest = GREATER(scheduler->furthest, turn.clock);
	if (seat->outcome == TURN_OVER)
		heap_push(&scheduler->ready, (struct queue_place){turn.clock, turn.index});
	if (seat->outcome == TURN_BLOCKED && !seat->listed) {
		seat->listed = true;
		*BUFFER_PUSH(&scheduler->newly_blocked, size_t) = turn.index;
	}
	return seat->outcome == TURN_FAILED ? -1 : 1 + scheduler->steps_a_turn - GREATER(turn.steps, 0);
}

/* Looks at every node only as often as the steps taken pay for it. */
static void survey(struct scheduler *scheduler, size_t steps)
{
	if ((scheduler->steps_unmarked += steps) >= STEPS_A_ROUND + scheduler->partition->count * STEPS_MIN) {
		scheduler->marks[0] = scheduler->marks[1];
		scheduler->marks[1] = scheduler->furthest;
		scheduler->steps_unmarked = 0;
	}
	if ((scheduler->steps_unsurveyed += steps + STEPS_MIN) < scheduler->partition->count)
		return;
	scheduler->steps_unsurveyed = 0;
	scheduler->slowest = INT64_MAX;
	for (size_t i = 0; i < scheduler->partition->count; i++)
		if (scheduler->seats[i].outcome != TURN_DONE)
			scheduler->slowest = LESSER(scheduler->slowest, scheduler->seats[i].clock);
}

static int work(struct scheduler *scheduler, int64_t horizon)
{
	size_t steps = 0;
	while (steps < STEPS_A_ROUND && scheduler->ready.length && heap_top(&scheduler->ready).clock <= horizon) {
		int taken = take_turn(scheduler);
		if (taken < 0)
			return -1;
		steps += (size_t)taken;
	}
	survey(scheduler, steps);
	return 0;
}

/* Among nodes blocked at one moment, those that wait for the future come first. */
static struct queue_place blocked_spot(const struct scheduler *scheduler, size_t index)
{
	const struct node_state *seat = &scheduler->seats[index];
	bool unfounded = scheduler->pass.unfounded && scheduler->pass.unfounded(scheduler->pass.context, index);
	return (struct queue_place){seat->clock,
				    (size_t)scheduler->partition->nodes[index].number + (unfounded ? 0 : NODES_MAX)};
}

static struct queue_place earliest_blocked(struct scheduler *scheduler)
{
	BUFFER_EACH (&scheduler->newly_blocked, size_t, index) {
		scheduler->seats[*index].listed = false;
		if (scheduler->seats[*index].outcome == TURN_BLOCKED)
			heap_push(&scheduler->blocked, blocked_spot(scheduler, *index));
	}
	scheduler->newly_blocked.length = 0;
	while (scheduler->blocked.length) {
		struct queue_place top = heap_top(&scheduler->blocked);
		size_t index = partition_index(scheduler->partition, (int32_t)(top.rank % NODES_MAX));
		bool current =
			scheduler->seats[index].outcome == TURN_BLOCKED && scheduler->seats[index].clock == top.clock;
		if (current && blocked_spot(scheduler, index).rank == top.rank)
			break;
		heap_pop(&scheduler->blocked);
		if (current)
			heap_push(&scheduler->blocked, blocked_spot(scheduler, index));
	}
	return heap_top(&scheduler->blocked);
}

/* False if no node is blocked, on any rank. */
static bool break_stalemate(struct scheduler *scheduler)
{
	struct queue_place own = earliest_blocked(scheduler);
	int64_t clock = own.clock;
	group_least(scheduler->partition->group, &clock, 1);
	if (clock == INT64_MAX)
		return false;
	int64_t rank = own.clock == clock ? (int64_t)own.rank : INT64_MAX;
	group_least(scheduler->partition->group, &rank, 1);
	if (own.clock == clock && (int64_t)own.rank == rank) {
		size_t index = partition_index(scheduler->partition, (int32_t)(rank % NODES_MAX));
		scheduler->surrenders++;
		scheduler->pass.give_up(scheduler->pass.context, index);
		scheduler_wake(scheduler, index);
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

int scheduler_run(struct scheduler *scheduler)
{
	enum { SLOWEST, NEXT_READY, QUIET, FIGURES };
	for (int64_t horizon = INT64_MAX;;) {
		if (work(scheduler, horizon) < 0)
			return -1;
		swap_packets(scheduler);
		int64_t all[FIGURES] = {scheduler->slowest, heap_top(&scheduler->ready).clock, !scheduler->posted};
		group_least(scheduler->partition->group, all, FIGURES);
		if (all[NEXT_READY] == INT64_MAX && all[QUIET] && !break_stalemate(scheduler))
			return 0;
		tell_progress(scheduler->partition->trace, all[SLOWEST]);
		if (scheduler->pass.settled)
			scheduler->pass.settled(scheduler->pass.context, all[SLOWEST]);
		horizon = all[SLOWEST] >= scheduler->marks[0] ? INT64_MAX : scheduler->marks[0];
		if (all[QUIET] && all[NEXT_READY] != INT64_MAX)
			horizon = GREATER(horizon, all[NEXT_READY]);
	}
}

int64_t scheduler_close(struct scheduler *scheduler)
{
	int64_t surrenders = scheduler->surrenders;
	for (int rank = 0; rank < scheduler->partition->group->size; rank++)
		buffer_free(&scheduler->outboxes[rank]);
	buffer_free(&scheduler->inbox);
	buffer_free(&scheduler->ready);
	buffer_free(&scheduler->blocked);
	buffer_free(&scheduler->newly_blocked);
	free(scheduler->outboxes);
	free(scheduler->seats);
	free(scheduler);
	return surrenders;
}
