#include "filters/replay/analysis/claims.h"

#include <assert.h>
#include <stdlib.h>

#include "monitor/base/hash.h"

/* How far a track looks back, in entries: ENTRIES_IN_ALL over the tracks, if that is between the next two. */
enum { ENTRIES_IN_ALL = 1 << 21, ENTRIES_MIN = 32, ENTRIES_MAX = 1024 };
enum { RECENT_ROW_BITS = 12 };
enum { SERVER_SHARE = 4 }; /* of a waiter's work: a track that does less of it only serves */

struct accounts accounts_open(const struct graph *graph, const struct map *counterparts, struct map *rows)
{
	size_t reach = ENTRIES_IN_ALL / (graph->partition.trace->track_count + 1);
	return (struct accounts){&graph->partition, rows, works_open(graph, counterparts),
				 .recent = allocate(1 << RECENT_ROW_BITS, sizeof(struct recent_row)),
				 .reach = LESSER(GREATER(reach, ENTRIES_MIN), ENTRIES_MAX)};
}

void accounts_close(struct accounts *accounts)
{
	buffer_free(&accounts->listed);
	buffer_free(&accounts->waited);
	buffer_free(&accounts->left);
	buffer_free(&accounts->claim);
	free(accounts->recent);
	works_close(&accounts->works);
}

static inline int64_t time_since(const struct history_entry *entry, int64_t start)
{
	if (entry->from >= start)
		return entry->time;
	return entry->until <= start ? 0 : time_share(entry->time, entry->until - start, entry->until - entry->from);
}

size_t entries_deciding(struct accounts *accounts, struct history *history, int64_t met)
{
	size_t count = 1;
	for (const struct history_entry *entry; (entry = history_at(history, &accounts->works, count));)
		for (const struct history_entry *end = history_end(history); entry < end; entry++, count++)
			if (entry->until <= met || count > accounts->reach + 1)
				return count;
	return count;
}

/* Lists the work and the waits after the first entry, back to `*start` or as far as the reach allows; moves `*start`
 * to there. */
static void list_work(struct accounts *accounts, struct history *history, int64_t *start)
{
	size_t deciding = entries_deciding(accounts, history, *start), end = LESSER(deciding, accounts->reach + 1);
	struct history_entry *entries = history_at(history, &accounts->works, 0);
	struct history_entry **waited = must_alloc(buffer_room(&accounts->waited, end * sizeof *waited));
	struct work *works = work_at(&accounts->works, 0);
	struct work **listed = must_alloc(buffer_room(&accounts->listed, end * sizeof *listed));
	int64_t from = *start, reached = INT64_MAX;
	for (struct history_entry *entry = entries + 1; entry < entries + end; entry++) {
		if (entry->kind != HISTORY_WORK) {
			*waited = entry;
			waited += entry->kind == HISTORY_TARGET;
			continue;
		}
		struct work *work = &works[entry->work];
		*listed = work;
		listed += !work->listed;
		work->amount = capped_sum(work->amount, time_since(entry, from));
		work->listed = true;
	}
	accounts->listed.length = (size_t)((char *)listed - accounts->listed.data);
	accounts->waited.length = (size_t)((char *)waited - accounts->waited.data);
	for (size_t i = 1; deciding > end && i < end; i++)
		reached = LESSER(reached, entries[i].from);
	*start = deciding > end ? GREATER(from, reached) : from;
}

static inline void unlist(struct work *work)
{
	work->amount = 0;
	work->listed = false;
}

/* When one of the two tracks last waited for the other, or both left a collective together. */
static int64_t last_met(struct accounts *accounts, struct history *history, const struct history_entry *wait)
{
	size_t place = 1;
	for (const struct history_entry *entry;
	     place <= accounts->reach && (entry = history_at(history, &accounts->works, place));)
		for (const struct history_entry *end = history_end(history); entry < end && place <= accounts->reach;
		     entry++, place++)
			if (entry->kind != HISTORY_WORK && entry->until <= wait->from &&
			    (entry->peer == wait->peer || entry->flags & EDGE_EVERYONE ||
			     (entry->flags & EDGE_TOGETHER && entry->group == wait->group)))
				return entry->until;
	return accounts->partition->trace->start;
}

static int32_t late_node(const struct accounts *accounts, const struct claim *claim)
{
	return accounts->partition->trace->tracks[claim->on.track].node;
}

static __attribute__((noinline)) size_t find_row(struct accounts *accounts, const struct claim *claim,
						 const struct work *work)
{
	struct cost_key key = {late_node(accounts, claim), use_is_work(work->use) ? USE_COMPUTING : work->use,
			       claim->pattern, .code = work->code};
	return (size_t)((struct cost *)map_get(accounts->rows, &key) -
			BUFFER_ITEMS(&accounts->rows->items, struct cost));
}

static inline struct cost *row_for(struct accounts *accounts, const struct claim *claim, const struct work *work)
{
	uint64_t key = (uint64_t)work->number << 32 | (uint64_t)late_node(accounts, claim) << 8 |
		       (uint64_t)(claim->pattern + 1);
	struct recent_row *recent = &accounts->recent[hash_place(key, RECENT_ROW_BITS)];
	if (UNLIKELY(recent->key != key))
		*recent = (struct recent_row){key, find_row(accounts, claim, work)};
	return BUFFER_ITEMS(&accounts->rows->items, struct cost) + recent->place;
}

ALWAYS_INLINE void charge(struct accounts *accounts, const struct claim *claim, const struct work *work, int64_t time,
			  int64_t until)
{
	if (!time)
		return;
	int64_t direct = claim->own == claim->cost ? time : time_share(time, claim->own, claim->cost);
	cost_merge(row_for(accounts, claim, work), &(struct cost){.count = 1,
								  time,
								  direct,
								  {time, claim->met, until, claim->waiter},
								  .slept = work->use == USE_SLEEP ? time : 0});
}

static void charge_unknown(struct accounts *accounts, const struct claim *claim, int64_t time, int64_t until)
{
	charge(accounts, claim, work_at(&accounts->works, accounts->works.of_activity[ACTIVITY_IDLE]), time, until);
}

void claim_write_off(struct accounts *accounts, const struct claim *claim)
{
	charge_unknown(accounts, claim, claim->cost, claim->met);
}

static inline int64_t waited_on_threads(const struct accounts *accounts, int64_t start)
{
	int64_t sum = 0;
	BUFFER_EACH (&accounts->waited, struct history_entry *, wait)
		if (UNLIKELY(use_is_thread_wait((*wait)->use)))
			sum = capped_sum(sum, time_since(*wait, start));
	return sum;
}

const struct claim *claim_make(struct accounts *accounts, struct history *history, int32_t node)
{
	struct history_entry wait = *history_at(history, &accounts->works, 0);
	struct claim head = {.on = {wait.key, wait.peer},
			     node,
			     wait.use,
			     wait.time,
			     capped_sum(wait.time, wait.passed),
			     .met = wait.from};
	if (!(wait.flags & EDGE_CLAIMS)) {
		charge_unknown(accounts, &head, head.cost, wait.until);
		return NULL;
	}
	if (head.cost) {
		head.met = last_met(accounts, history, &wait);
		list_work(accounts, history, &head.met);
		head.asked = wait.asked || wait.use == WAIT_LATE_BROADCAST ? wait.from : head.met;
		head.count = BUFFER_COUNT(&accounts->listed, struct work *);
		head.on_threads = use_is_thread_wait(wait.use) ? 0 : waited_on_threads(accounts, head.met);
	}
	struct claim *claim = must_alloc(buffer_room(&accounts->claim, claim_size(&head)));
	*claim = head;
	for (size_t i = 0; i < head.count; i++) {
		struct work *work = BUFFER_ITEMS(&accounts->listed, struct work *)[i];
		claim->work[i] = (struct work_amount){work->key, work->family, work->amount, work->number};
		unlist(work);
	}
	accounts->listed.length = accounts->waited.length = 0;
	return claim;
}

static inline struct work *work_like(const struct works *works, const struct work_amount *amount)
{
	if (LIKELY(amount->number < works->all.count && work_at(works, amount->number)->key == amount->likeness))
		return work_at(works, amount->number);
	return map_find(&works->all, &amount->likeness);
}

/* Returns what is left of `time`. */
static int64_t take_off(struct work *work, int64_t time)
{
	int64_t taken = work ? LESSER(work->amount, time) : 0;
	if (taken)
		work->amount -= taken;
	return time - taken;
}

/* Sleep comes last, so that it is the excess if only the late track sleeps. */
static void take_off_family(struct accounts *accounts, struct work_amount left)
{
	struct work *sleep = NULL;
	BUFFER_EACH (&accounts->listed, struct work *, work) {
		if ((*work)->family != left.family)
			continue;
		if ((*work)->use == USE_SLEEP && !sleep)
			sleep = *work;
		else if (!(left.time = take_off(*work, left.time)))
			return;
	}
	take_off(sleep, left.time);
}

/* Leaves the excess in the listed amounts, and returns its sum. Where the late track could not look back all the way,
 * the waiter's work counts in proportion. */
static int64_t subtract_work(struct accounts *accounts, const struct claim *claim, int64_t start, int64_t until)
{
	accounts->left.length = 0;
	for (const struct work_amount *amount = claim->work; amount < claim->work + claim->count; amount++) {
		int64_t time = start == claim->met ? amount->time
						   : time_share(amount->time, until - start, until - claim->met);
		time = take_off(work_like(&accounts->works, amount), time);
		if (time && amount->family)
			*BUFFER_PUSH(&accounts->left, struct work_amount) =
				(struct work_amount){.family = amount->family, .time = time};
	}
	BUFFER_EACH (&accounts->left, struct work_amount, left)
		take_off_family(accounts, *left);
	int64_t excess = 0;
	BUFFER_EACH (&accounts->listed, struct work *, work)
		excess = capped_sum(excess, (*work)->amount);
	return excess;
}

/* Whether the late track has done next to none of the waiter's work. It must be asked before that is subtracted. */
static bool only_serves(const struct accounts *accounts, const struct claim *claim)
{
	const struct work_amount *end = claim->work + claim->count;
	double bar = 0;
	for (const struct work_amount *amount = claim->work; amount < end; amount++)
		bar += (double)amount->time / SERVER_SHARE;
	for (const struct work_amount *amount = claim->work; amount < end && bar > 0; amount++) {
		double like = 0;
		BUFFER_EACH (&accounts->listed, struct work *, work)
			if ((*work)->key == amount->likeness || (amount->family && (*work)->family == amount->family))
				like += (double)(*work)->amount;
		bar -= LESSER(like, (double)amount->time);
	}
	return bar > 0;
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

/* What a node's threads do for it is its work too. So of the waits for them, only the excess over the waiter's counts.
 */
struct thread_waits {
	int64_t excess, all;
};

/* A server waits for requests while its clients work. That delays no answer, until the request for it has been made. */
struct wait_weights {
	int64_t start;
	int64_t asked; /* the same for its waits for requests */
	bool by_collective;
	struct thread_waits threads;
};

static inline int64_t weight_of_wait(const struct history_entry *wait, const struct wait_weights *weights)
{
	bool for_request = weights->by_collective ? wait->use == WAIT_EARLY_REDUCE : wait->use == WAIT_LATE_SENDER;
	int64_t time = time_since(wait, for_request ? weights->asked : weights->start);
	return UNLIKELY(weights->threads.all) && use_is_thread_wait(wait->use)
		       ? time_share(time, weights->threads.excess, weights->threads.all)
		       : time;
}

void claim_settle(struct accounts *accounts, struct history *history, const struct claim *claim)
{
	int64_t start = claim->met, until = history_at(history, &accounts->works, 0)->until;
	list_work(accounts, history, &start);
	bool serves = claim->asked > start && accounts->waited.length && only_serves(accounts, claim);
	struct dealer dealer = {.cost = claim->cost, .weight = subtract_work(accounts, claim, start, until)};
	int64_t on_threads = claim->on_threads ? waited_on_threads(accounts, start) : 0;
	const struct wait_weights weights = {start,
					     serves ? claim->asked : start,
					     claim->pattern == WAIT_LATE_BROADCAST,
					     {GREATER(on_threads - claim->on_threads, 0), on_threads}};
	BUFFER_EACH (&accounts->waited, struct history_entry *, wait)
		dealer.weight = capped_sum(dealer.weight, weight_of_wait(*wait, &weights));
	BUFFER_EACH (&accounts->listed, struct work *, work) {
		charge(accounts, claim, *work, deal(&dealer, (*work)->amount), until);
		unlist(*work);
	}
	/* A thread that sleeps may have no core of its own, so it must not make its waker's waits seem costlier. */
	int64_t kept = 0;
	BUFFER_EACH (&accounts->waited, struct history_entry *, wait) {
		int64_t share = deal(&dealer, weight_of_wait(*wait, &weights));
		int64_t slept = claim->pattern == WAIT_THREAD_SLEEP ? time_share(share, claim->own, claim->cost) : 0;
		(*wait)->passed = capped_sum((*wait)->passed, share - slept);
		kept += slept;
	}
	assert(dealer.dealt <= dealer.cost); /* so the causes sum to the waits */
	charge_unknown(accounts, claim, dealer.cost - dealer.dealt + kept, until);
	accounts->listed.length = accounts->waited.length = 0;
}
