#include "filters/replay/analysis/claims.h"

#include <assert.h>

/* How far a track looks back, in entries: ENTRIES_IN_ALL over the tracks, if that is between the next two. */
enum { ENTRIES_IN_ALL = 1 << 21, ENTRIES_MIN = 32, ENTRIES_MAX = 1024 };

struct accounts accounts_open(const struct graph *graph, const struct map *counterparts, struct map *rows)
{
	size_t reach = ENTRIES_IN_ALL / (graph->partition.trace->track_count + 1);
	return (struct accounts){&graph->partition, rows, works_open(graph, counterparts),
				 .reach = LESSER(GREATER(reach, ENTRIES_MIN), ENTRIES_MAX)};
}

void accounts_close(struct accounts *accounts)
{
	buffer_free(&accounts->listed);
	buffer_free(&accounts->left);
	buffer_free(&accounts->claim);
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

/* Lists the work after the first entry, back to `*start` or as far as the reach allows; moves `*start` to there.
 * Returns the place after the last entry looked at. */
static size_t list_work(struct accounts *accounts, struct history *history, int64_t *start)
{
	size_t deciding = entries_deciding(accounts, history, *start), end = LESSER(deciding, accounts->reach + 1);
	const struct history_entry *entries = history_at(history, &accounts->works, 0);
	struct work *works = work_at(&accounts->works, 0);
	int64_t from = *start, reached = INT64_MAX;
	for (const struct history_entry *entry = entries + 1; entry < entries + end; entry++) {
		if (entry->kind != HISTORY_WORK)
			continue;
		struct work *work = &works[entry->work];
		if (!work->listed)
			*BUFFER_PUSH(&accounts->listed, size_t) = entry->work;
		work->amount = capped_sum(work->listed ? work->amount : 0, time_since(entry, from));
		work->listed = true;
	}
	for (size_t i = 1; deciding > end && i < end; i++)
		reached = LESSER(reached, entries[i].from);
	*start = deciding > end ? GREATER(from, reached) : from;
	return end;
}

static void clear_list(struct accounts *accounts)
{
	BUFFER_EACH (&accounts->listed, size_t, number)
		work_at(&accounts->works, *number)->listed = false;
	accounts->listed.length = 0;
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

static inline void charge(struct accounts *accounts, const struct claim *claim, const struct work *work, int64_t time,
			  int64_t until)
{
	if (!time)
		return;
	struct cost_key key = {accounts->partition->trace->tracks[claim->on.track].node, work ? work->use : USE_UNKNOWN,
			       claim->pattern, .code = work ? work->code : (struct code){0}};
	cost_add(accounts->rows, &(struct cost){key, 1, time, time_share(time, claim->own, claim->cost),
						.worst = {time, claim->met, until, claim->waiter}});
}

void claim_write_off(struct accounts *accounts, const struct claim *claim)
{
	charge(accounts, claim, NULL, claim->cost, claim->met);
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
		charge(accounts, &head, NULL, head.cost, wait.until);
		return NULL;
	}
	if (head.cost) {
		head.met = last_met(accounts, history, &wait);
		list_work(accounts, history, &head.met);
		head.count = BUFFER_COUNT(&accounts->listed, size_t);
	}
	struct claim *claim = must_alloc(buffer_room(&accounts->claim, claim_size(&head)));
	*claim = head;
	for (size_t i = 0; i < head.count; i++) {
		const struct work *work = work_at(&accounts->works, BUFFER_ITEMS(&accounts->listed, size_t)[i]);
		claim->work[i] = (struct work_amount){work->key, work->family, work->amount};
	}
	clear_list(accounts);
	return claim;
}

/* Returns what is left of `time`. */
static int64_t take_off(struct work *work, int64_t time)
{
	int64_t taken = work && work->listed ? LESSER(work->amount, time) : 0;
	if (taken)
		work->amount -= taken;
	return time - taken;
}

static void take_off_family(struct accounts *accounts, struct work_amount left)
{
	BUFFER_EACH (&accounts->listed, size_t, number) {
		struct work *work = work_at(&accounts->works, *number);
		if (work->family == left.family && !(left.time = take_off(work, left.time)))
			break;
	}
}

/* Leaves the excess in the listed amounts, and returns its sum. Where the late track could not look back all the way,
 * the waiter's work counts in proportion. */
static int64_t subtract_work(struct accounts *accounts, const struct claim *claim, int64_t start, int64_t until)
{
	accounts->left.length = 0;
	for (const struct work_amount *amount = claim->work; amount < claim->work + claim->count; amount++) {
		int64_t time = start == claim->met ? amount->time
						   : time_share(amount->time, until - start, until - claim->met);
		time = take_off(map_find(&accounts->works.all, &amount->likeness), time);
		if (time && amount->family)
			*BUFFER_PUSH(&accounts->left, struct work_amount) =
				(struct work_amount){0, amount->family, time};
	}
	BUFFER_EACH (&accounts->left, struct work_amount, left)
		take_off_family(accounts, *left);
	int64_t excess = 0;
	BUFFER_EACH (&accounts->listed, size_t, number)
		excess = capped_sum(excess, work_at(&accounts->works, *number)->amount);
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

void claim_settle(struct accounts *accounts, struct history *history, const struct claim *claim)
{
	int64_t start = claim->met, until = history_at(history, &accounts->works, 0)->until;
	size_t end = list_work(accounts, history, &start);
	struct history_entry *entries = history_at(history, &accounts->works, 0);
	struct dealer dealer = {.cost = claim->cost, .weight = subtract_work(accounts, claim, start, until)};
	for (size_t i = 1; i < end; i++)
		if (entries[i].kind == HISTORY_TARGET)
			dealer.weight = capped_sum(dealer.weight, time_since(&entries[i], start));
	BUFFER_EACH (&accounts->listed, size_t, number) {
		const struct work *work = work_at(&accounts->works, *number);
		charge(accounts, claim, work, deal(&dealer, work->amount), until);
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
	charge(accounts, claim, NULL, dealer.cost - dealer.dealt + kept, until);
	clear_list(accounts);
}
