#include "filters/replay/engine/scheduler.h"
#include "filters/replay/engine/tape.h"
#include "filters/text/meter.h"
#include "monitor/base/heap.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
	STEPS_IN_ALL = 1 << 18, /* of one turn for every track, if that leaves each between the next two */
	STEPS_MIN = 8,
	STEPS_MAX = 256,
	/* Or a turn for each track, so that the ranks' loads even out. A tape's page may wait several rounds for an
	   edge. */
	STEPS_A_ROUND = 1 << 12,
};

/* In a group a round also ends by the clock, so that no rank waits for another to end it. If tracks can block, rounds
 * are short: else one rank would run until it is blocked, and the next only then get what it waits for. */
enum {
	TRACKS_A_ROUND = 400, /* a round lasts as if a rank had so many more tracks, each with the time below */
	NANOSECONDS_BLOCKING = 250,
	NANOSECONDS_FREE = 10000,
	STEPS_A_LOOK = 64, /* at the clock */
};

struct track_state {
	int64_t clock;
	enum outcome outcome;
	bool listed;
};

struct scheduler {
	const struct partition *partition;
	struct pass pass;
	struct track_state *states;
	int steps_a_turn;
	size_t steps_a_round;
	int64_t round_time;
	struct buffer ready; /* a heap of tracks by their clocks, ranked by index */
	/* Only a stalemate brings the heap of blocked tracks up to date, from the list of those that blocked since. */
	struct buffer blocked, newly_blocked;
	struct buffer *outboxes, inbox;
	bool posted;
	int64_t slowest; /* no clock of an unfinished track here is before it */
	size_t steps_unsurveyed;
	/* How far this rank had come one and two rounds' worth of steps ago. It waits for ranks behind the latter. */
	int64_t furthest, marks[2];
	size_t steps_unmarked;
	int64_t surrenders;
};

struct scheduler *scheduler_open(const struct partition *partition, struct pass pass)
{
	struct scheduler *scheduler = allocate(1, sizeof *scheduler);
	size_t steps = STEPS_IN_ALL / (partition->trace->track_count + 1);
	*scheduler =
		(struct scheduler){.partition = partition,
				   .pass = pass,
				   .states = allocate(partition->count, sizeof *scheduler->states),
				   .steps_a_turn = (int)LESSER(GREATER(steps, STEPS_MIN), STEPS_MAX),
				   .outboxes = allocate((size_t)partition->group->size, sizeof *scheduler->outboxes),
				   .slowest = -TIME_MAX,
				   .furthest = -TIME_MAX,
				   .marks = {-TIME_MAX, -TIME_MAX}};
	scheduler->steps_a_round = GREATER(partition->count * (size_t)scheduler->steps_a_turn, STEPS_A_ROUND);
	scheduler->round_time = (TRACKS_A_ROUND + (int64_t)partition->trace->track_count / partition->group->size) *
				(pass.give_up ? NANOSECONDS_BLOCKING : NANOSECONDS_FREE);
	for (size_t i = 0; i < partition->count; i++) {
		scheduler->states[i] = (struct track_state){-TIME_MAX, .outcome = pass.turn ? TURN_OVER : TURN_DONE};
		if (pass.turn)
			heap_push(&scheduler->ready, (struct heap_item){-TIME_MAX, i});
	}
	return scheduler;
}

void scheduler_post(struct scheduler *scheduler, int rank, const void *packet, size_t length)
{
	assert(rank >= 0 && rank < scheduler->partition->group->size && scheduler->partition->group->size > 1);
	size_t *envelope = must_alloc(buffer_room(&scheduler->outboxes[rank], sizeof length + length));
	*envelope = length;
	memcpy(envelope + 1, packet, length);
	scheduler->outboxes[rank].length += sizeof length + length;
	scheduler->posted = true;
}

void scheduler_send(struct scheduler *scheduler, int rank, const void *packet, size_t length)
{
	if (rank == scheduler->partition->group->rank)
		scheduler->pass.receive(scheduler->pass.context, packet);
	else
		scheduler_post(scheduler, rank, packet, length);
}

static void swap_packets(struct scheduler *scheduler)
{
	const struct group *group = scheduler->partition->group;
	if (group->size == 1)
		return;
	if (scheduler->pass.release)
		scheduler->pass.release(scheduler->pass.context);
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
	struct track_state *state = &scheduler->states[index];
	if (state->outcome == TURN_BLOCKED) {
		state->outcome = TURN_OVER;
		heap_push(&scheduler->ready, (struct heap_item){state->clock, index});
	}
}

/* The steps taken, or -1. */
static int take_turn(struct scheduler *scheduler)
{
	struct turn turn = {.index = heap_first(&scheduler->ready).rank, .steps = scheduler->steps_a_turn};
	struct track_state *state = &scheduler->states[turn.index];
	heap_pop(&scheduler->ready);
	turn.next = scheduler->ready.length ? heap_first(&scheduler->ready).rank : turn.index;
	turn.clock = state->clock;
	state->outcome = scheduler->pass.turn(scheduler->pass.context, &turn);
	state->clock = turn.clock;
	scheduler->furthest = GREATER(scheduler->furthest, turn.clock);
	if (state->outcome == TURN_OVER)
		heap_push(&scheduler->ready, (struct heap_item){turn.clock, turn.index});
	if (state->outcome == TURN_BLOCKED && !state->listed) {
		state->listed = true;
		*BUFFER_PUSH(&scheduler->newly_blocked, size_t) = turn.index;
	}
	return state->outcome == TURN_FAILED ? -1 : 1 + scheduler->steps_a_turn - turn.steps;
}

/* Looks at every track only as often as the steps taken pay for it. */
static void survey(struct scheduler *scheduler, size_t steps)
{
	if ((scheduler->steps_unmarked += steps) >= STEPS_A_ROUND + scheduler->steps_a_round) {
		scheduler->marks[0] = scheduler->marks[1];
		scheduler->marks[1] = scheduler->furthest;
		scheduler->steps_unmarked = 0;
	}
	if ((scheduler->steps_unsurveyed += steps + STEPS_MIN) < scheduler->partition->count)
		return;
	scheduler->steps_unsurveyed = 0;
	scheduler->slowest = INT64_MAX;
	for (size_t i = 0; i < scheduler->partition->count; i++)
		if (scheduler->states[i].outcome != TURN_DONE)
			scheduler->slowest = LESSER(scheduler->slowest, scheduler->states[i].clock);
}

static int work(struct scheduler *scheduler, int64_t horizon)
{
	bool timed = scheduler->partition->group->size > 1;
	int64_t end = timed ? meter_now() + scheduler->round_time : 0;
	size_t steps = 0, looked = 0;
	while (steps < scheduler->steps_a_round && scheduler->ready.length &&
	       heap_first(&scheduler->ready).time <= horizon) {
		int taken = take_turn(scheduler);
		if (taken < 0)
			return -1;
		steps += (size_t)taken;
		if (timed && steps - looked >= STEPS_A_LOOK) {
			if (meter_now() >= end)
				break;
			looked = steps;
		}
	}
	survey(scheduler, steps);
	return 0;
}

/* Among tracks blocked at one moment, those that wait for the future come first. */
static struct heap_item blocked_item(const struct scheduler *scheduler, size_t index)
{
	const struct track_state *state = &scheduler->states[index];
	bool unfounded = scheduler->pass.unfounded && scheduler->pass.unfounded(scheduler->pass.context, index);
	return (struct heap_item){state->clock, scheduler->partition->first + index + (unfounded ? 0 : TRACKS_MAX)};
}

static struct heap_item earliest_blocked(struct scheduler *scheduler)
{
	BUFFER_EACH (&scheduler->newly_blocked, size_t, index) {
		scheduler->states[*index].listed = false;
		if (scheduler->states[*index].outcome == TURN_BLOCKED)
			heap_push(&scheduler->blocked, blocked_item(scheduler, *index));
	}
	scheduler->newly_blocked.length = 0;
	while (scheduler->blocked.length) {
		struct heap_item top = heap_first(&scheduler->blocked);
		size_t index = top.rank % TRACKS_MAX - scheduler->partition->first;
		bool current =
			scheduler->states[index].outcome == TURN_BLOCKED && scheduler->states[index].clock == top.time;
		if (current && blocked_item(scheduler, index).rank == top.rank)
			break;
		heap_pop(&scheduler->blocked);
		if (current)
			heap_push(&scheduler->blocked, blocked_item(scheduler, index));
	}
	return heap_first(&scheduler->blocked);
}

/* False if no track is blocked, on any rank. */
static bool break_stalemate(struct scheduler *scheduler)
{
	struct heap_item own = earliest_blocked(scheduler);
	int64_t clock = own.time;
	group_least(scheduler->partition->group, &clock, 1);
	if (clock == INT64_MAX)
		return false;
	int64_t rank = own.time == clock ? (int64_t)own.rank : INT64_MAX;
	group_least(scheduler->partition->group, &rank, 1);
	if (own.time == clock && (int64_t)own.rank == rank) {
		size_t index = own.rank % TRACKS_MAX - scheduler->partition->first;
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
	const struct group *group = scheduler->partition->group;
	for (int64_t horizon = INT64_MAX;;) {
		if (work(scheduler, horizon) < 0)
			return -1;
		swap_packets(scheduler);
		int64_t all[FIGURES] = {scheduler->slowest, heap_first(&scheduler->ready).time, !scheduler->posted};
		group_least(group, all, FIGURES);
		if (group->is_broken && group->is_broken(group))
			return fault_as(FAULT_INTERRUPTED, "interrupted");
		if (all[NEXT_READY] == INT64_MAX && all[QUIET] && !break_stalemate(scheduler))
			return 0;
		tell_progress(scheduler->partition->trace, all[SLOWEST]);
		if (scheduler->pass.settled)
			scheduler->pass.settled(scheduler->pass.context, all[SLOWEST]);
		/* Answers go out before anyone works on. Else the home of a collective would work while the others
		 * wait for its answer, and then wait for them. */
		if (!all[QUIET] && horizon != INT64_MIN)
			horizon = INT64_MIN;
		else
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
	free(scheduler->states);
	free(scheduler);
	return surrenders;
}
