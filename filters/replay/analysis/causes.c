/* Traces waits to their causes, from the run's end backward. A track that waited sends the late track a claim, with
 * what it did itself since they last met. The late track splits the claim between its excess work and its own waits,
 * which then claim their share too. */
#include <assert.h>
#include <stdlib.h>

#include "filters/replay/analysis/history.h"
#include "filters/replay/analysis/passes.h"
#include "filters/replay/engine/scheduler.h"

/* How far a track looks back, in entries: ENTRIES_IN_ALL over the tracks, if that is between the next two. */
enum { ENTRIES_IN_ALL = 1 << 21, ENTRIES_MIN = 32, ENTRIES_MAX = 1024 };

struct work_amount {
	uint64_t likeness, family;
	int64_t time;
};

struct claim {
	struct pile_key {
		uint64_t source;
		int64_t track;
	} on;
	int32_t waiter, pattern; /* the former is a node */
	int64_t own, cost;	 /* the wait; and that with what was passed to it */
	int64_t met;
	size_t count;
	struct work_amount work[];
};

struct pile {
	struct pile_key key;
	int64_t count;
	int64_t wanted; /* once the track is blocked on it */
	struct buffer claims;
};

struct inquiry {
	const struct partition *partition;
	struct map *rows;
	struct scheduler *scheduler;
	struct works works;
	struct history *histories;
	size_t reach;
	struct map piles;
	struct buffer listed; /* of size_t: the works that have an amount */
	struct buffer left;   /* of struct work_amount: a waiter's work that the late track's same code did not match */
	struct buffer packet;
};

static size_t claim_size(const struct claim *claim)
{
	return sizeof *claim + claim->count * sizeof *claim->work;
}

static int64_t time_since(const struct history_entry *entry, int64_t start)
{
	if (entry->from >= start)
		return entry->time;
	return entry->until <= start ? 0 : time_share(entry->time, entry->until - start, entry->until - entry->from);
}

/* Lists the work after the first entry, back to `*start` or as far as the reach allows; moves `*start` to there.
 * Returns the place after the last entry looked at. */
static size_t list_work(struct inquiry *inquiry, struct history *history, int64_t *start)
{
	size_t place = 1;
	int64_t reached = INT64_MAX;
	for (struct history_entry *entry;
	     (entry = history_at(history, &inquiry->works, place)) && entry->until > *start; place++) {
		if (place > inquiry->reach) {
			*start = GREATER(*start, reached);
			break;
		}
		reached = LESSER(reached, entry->from);
		if (entry->kind != HISTORY_WORK)
			continue;
		struct work *work = work_at(&inquiry->works, entry->work);
		if (!work->listed)
			*BUFFER_PUSH(&inquiry->listed, size_t) = entry->work;
		work->amount = capped_sum(work->listed ? work->amount : 0, time_since(entry, *start));
		work->listed = true;
	}
	return place;
}

static void clear_list(struct inquiry *inquiry)
{
	BUFFER_EACH (&inquiry->listed, size_t, number)
		work_at(&inquiry->works, *number)->listed = false;
	inquiry->listed.length = 0;
}

/* When one of the two tracks last waited for the other, or both left a collective together. */
static int64_t last_met(struct inquiry *inquiry, struct history *history, const struct history_entry *wait)
{
	const struct history_entry *entry;
	for (size_t place = 1; place <= inquiry->reach && (entry = history_at(history, &inquiry->works, place));
	     place++)
		if (entry->kind != HISTORY_WORK && entry->until <= wait->from &&
		    (entry->peer == wait->peer || entry->flags & EDGE_EVERYONE ||
		     (entry->flags & EDGE_TOGETHER && entry->group == wait->group)))
			return entry->until;
	return inquiry->partition->trace->start;
}

static void charge(struct inquiry *inquiry, const struct claim *claim, const struct activity *activity, int64_t time,
		   int64_t until)
{
	if (!time)
		return;
	struct cost_key key = {inquiry->partition->trace->tracks[claim->on.track].node,
			       activity ? activity->key.use : USE_UNKNOWN, claim->pattern,
			       .code = activity ? activity->key.code : (struct code){0}};
	cost_add(inquiry->rows, &(struct cost){key, 1, time, time_share(time, claim->own, claim->cost),
					       .worst = {time, claim->met, until, claim->waiter}});
}

static void send_claim(struct inquiry *inquiry, size_t index, struct history_entry wait)
{
	struct history *history = &inquiry->histories[index];
	struct claim head = {{wait.key, wait.peer},
			     track_at(inquiry->partition, index)->node,
			     wait.use,
			     wait.time,
			     capped_sum(wait.time, wait.passed),
			     .met = wait.from};
	if (!(wait.flags & EDGE_CLAIMS)) {
		charge(inquiry, &head, NULL, head.cost, wait.until);
		return;
	}
	if (head.cost) {
		head.met = last_met(inquiry, history, &wait);
		list_work(inquiry, history, &head.met);
		head.count = BUFFER_COUNT(&inquiry->listed, size_t);
	}
	struct claim *claim = must_alloc(buffer_room(&inquiry->packet, claim_size(&head)));
	*claim = head;
	for (size_t i = 0; i < head.count; i++) {
		const struct work *work = work_at(&inquiry->works, BUFFER_ITEMS(&inquiry->listed, size_t)[i]);
		claim->work[i] = (struct work_amount){work->key, work->family, work->amount};
	}
	clear_list(inquiry);
	scheduler_send(inquiry->scheduler, track_owner(inquiry->partition, wait.peer), claim, claim_size(claim));
}

/* Returns what is left of `time`. */
static int64_t take_off(struct work *work, int64_t time)
{
	int64_t taken = work && work->listed ? LESSER(work->amount, time) : 0;
	if (taken)
		work->amount -= taken;
	return time - taken;
}

static void take_off_family(struct inquiry *inquiry, struct work_amount left)
{
	BUFFER_EACH (&inquiry->listed, size_t, number) {
		struct work *work = work_at(&inquiry->works, *number);
		if (work->family == left.family && !(left.time = take_off(work, left.time)))
			break;
	}
}

/* Leaves the excess in the listed amounts, and returns its sum. Where the late track could not look back all the way,
 * the waiter's work counts in proportion. */
static int64_t subtract_work(struct inquiry *inquiry, const struct claim *claim, int64_t start, int64_t until)
{
	inquiry->left.length = 0;
	for (const struct work_amount *amount = claim->work; amount < claim->work + claim->count; amount++) {
		int64_t time = start == claim->met ? amount->time
						   : time_share(amount->time, until - start, until - claim->met);
		time = take_off(map_find(&inquiry->works.all, &amount->likeness), time);
		if (time && amount->family)
			*BUFFER_PUSH(&inquiry->left, struct work_amount) =
				(struct work_amount){0, amount->family, time};
	}
	BUFFER_EACH (&inquiry->left, struct work_amount, left)
		take_off_family(inquiry, *left);
	int64_t excess = 0;
	BUFFER_EACH (&inquiry->listed, size_t, number)
		excess = capped_sum(excess, work_at(&inquiry->works, *number)->amount);
	return excess;
}

/* Deals a cost out by weights, to the last nanosecond. */
struct dealer {
	int64_t cost, weight;
	int64_t dealt, weighed;
};

static int64_t deal(struct dealer *dealer, int64_t weight)
{
	if (!weight)
		return 0;
	dealer->weighed = capped_sum(dealer->weighed, weight);
	int64_t before = dealer->dealt;
	dealer->dealt = time_share(dealer->cost, dealer->weighed, dealer->weight);
	return dealer->dealt - before;
}

static void settle_claim(struct inquiry *inquiry, struct history *history, const struct claim *claim)
{
	int64_t start = claim->met, until = history_at(history, &inquiry->works, 0)->until;
	size_t end = list_work(inquiry, history, &start);
	struct history_entry *entries = history_at(history, &inquiry->works, 0);
	struct dealer dealer = {.cost = claim->cost, .weight = subtract_work(inquiry, claim, start, until)};
	for (size_t i = 1; i < end; i++)
		if (entries[i].kind == HISTORY_TARGET)
			dealer.weight = capped_sum(dealer.weight, time_since(&entries[i], start));
	BUFFER_EACH (&inquiry->listed, size_t, number) {
		const struct work *work = work_at(&inquiry->works, *number);
		charge(inquiry, claim, activity_at(&inquiry->works.graph->activities, work->activity),
		       deal(&dealer, work->amount), until);
	}
	/* A thread that sleeps may have no core of its own, so it must not make its waker's waits seem costlier. */
	int64_t kept = 0;
	for (size_t i = 1; i < end; i++) {
		int64_t share = entries[i].kind == HISTORY_TARGET ? deal(&dealer, time_since(&entries[i], start)) : 0;
		int64_t slept =
			share && claim->pattern == WAIT_THREAD_SLEEP ? time_share(share, claim->own, claim->cost) : 0;
		if (share)
			entries[i].passed = capped_sum(entries[i].passed, share - slept);
		kept += slept;
	}
	assert(dealer.dealt <= dealer.cost); /* so the causes sum to the waits */
	charge(inquiry, claim, NULL, dealer.cost - dealer.dealt + kept, until);
	clear_list(inquiry);
}

static void receive(void *context, const void *packet)
{
	struct inquiry *inquiry = context;
	const struct claim *claim = packet;
	struct pile *pile = map_get(&inquiry->piles, &claim->on);
	if (claim->cost) {
		buffer_add(&pile->claims, claim, claim_size(claim));
		must_alloc(pile->claims.failed ? NULL : pile->claims.data);
	}
	if (++pile->count == pile->wanted)
		scheduler_wake(inquiry->scheduler, (size_t)claim->on.track - inquiry->partition->first);
}

#define CLAIMS_EACH(pile, claim) \
	for (const struct claim *claim = (const void *)(pile)->claims.data; \
	     claim && (const char *)claim < (pile)->claims.data + (pile)->claims.length; \
	     claim = (const void *)((const char *)claim + claim_size(claim)))

/* False if some claims have yet to come. */
static bool settle_source(struct inquiry *inquiry, size_t index, const struct history_entry *source)
{
	struct pile *pile =
		map_get(&inquiry->piles, &(struct pile_key){source->key, (int64_t)(inquiry->partition->first + index)});
	pile->wanted = source->claims;
	if (pile->count < pile->wanted)
		return false;
	CLAIMS_EACH (pile, claim)
		settle_claim(inquiry, &inquiry->histories[index], claim);
	buffer_free(&pile->claims);
	map_remove(&inquiry->piles, pile);
	return true;
}

static enum outcome look_back(void *context, struct turn *turn)
{
	struct inquiry *inquiry = context;
	struct history *history = &inquiry->histories[turn->index];
	for (; turn->steps > 0; turn->steps--, history_drop_first(history)) {
		const struct history_entry *entry = history_at(history, &inquiry->works, 0);
		if (!entry)
			return history_close(history) < 0 ? TURN_FAILED : TURN_DONE;
		turn->clock = GREATER(turn->clock, -entry->until);
		if (entry->kind == HISTORY_TARGET)
			send_claim(inquiry, turn->index, *entry);
		else if (entry->kind == HISTORY_SOURCE && !settle_source(inquiry, turn->index, entry))
			return TURN_BLOCKED;
	}
	return TURN_OVER;
}

/* Claims that come after this stay in their pile to the end. */
static void give_up(void *context, size_t index)
{
	struct inquiry *inquiry = context;
	history_at(&inquiry->histories[index], &inquiry->works, 0)->claims = 0;
}

int causes_pass(const struct graph *graph, const struct map *counterparts, struct map *rows)
{
	const struct partition *partition = &graph->partition;
	size_t reach = ENTRIES_IN_ALL / (partition->trace->track_count + 1);
	struct inquiry inquiry = {partition,
				  rows,
				  .works = works_open(graph, counterparts),
				  .histories = allocate(partition->count, sizeof *inquiry.histories),
				  .reach = LESSER(GREATER(reach, ENTRIES_MIN), ENTRIES_MAX),
				  .piles = MAP_OF(struct pile)};
	inquiry.scheduler = scheduler_open(partition, (struct pass){look_back, receive, give_up, .context = &inquiry});
	for (size_t i = 0; i < partition->count; i++)
		inquiry.histories[i].cursor = cursor_open(graph->tapes, i, BACKWARD);
	int result = scheduler_run(inquiry.scheduler);
	MAP_EACH (&inquiry.piles, struct pile, pile) {
		CLAIMS_EACH (pile, claim)
			charge(&inquiry, claim, NULL, claim->cost, claim->met);
		buffer_free(&pile->claims);
	}
	for (size_t i = 0; i < partition->count; i++)
		history_close(&inquiry.histories[i]);
	free(inquiry.histories);
	map_free(&inquiry.piles);
	buffer_free(&inquiry.listed);
	buffer_free(&inquiry.left);
	buffer_free(&inquiry.packet);
	works_close(&inquiry.works);
	scheduler_close(inquiry.scheduler);
	return result;
}
