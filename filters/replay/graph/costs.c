#include "filters/replay/graph/costs.h"

const char *const use_names[USES] = {
	[USE_COMPUTING] = "computing",
	[USE_TRANSFER] = "transfer",
	[USE_SETUP] = "setup",
	[USE_IO] = "io",
	[USE_SLEEP] = "sleep",
	[USE_OTHER] = "other",
	[USE_THREADING] = "threading",
	[USE_UNFINISHED] = "unfinished",
	[USE_PAUSED] = "paused",
	[USE_UNKNOWN] = "unknown",
	[WAIT_LATE_SENDER] = "late-sender",
	[WAIT_WRONG_ORDER] = "wrong-order",
	[WAIT_LATE_RECEIVER] = "late-receiver",
	[WAIT_BARRIER] = "wait-barrier",
	[WAIT_NXN] = "wait-nxn",
	[WAIT_FINALIZE] = "wait-finalize",
	[WAIT_LATE_BROADCAST] = "late-broadcast",
	[WAIT_EARLY_REDUCE] = "early-reduce",
	[WAIT_EARLY_SCAN] = "early-scan",
	[WAIT_WINDOW] = "wait-window",
	[WAIT_FENCE] = "wait-fence",
	[WAIT_LATE_POST] = "late-post",
	[WAIT_EARLY_WAIT] = "early-wait",
	[WAIT_LOCK_CONTENTION] = "lock-contention",
	[WAIT_LATE_TARGET] = "late-target",
	[WAIT_THREAD_BARRIER] = "thread-barrier",
	[WAIT_THREAD_LOCK] = "thread-lock",
	[WAIT_THREAD_IDLE] = "thread-idle",
	[WAIT_THREAD_SLEEP] = "thread-idle",
};

/* It goes backward, since a removal brings the last row forward. */
struct costs costs_split_sleep(struct map *map)
{
	for (size_t i = map->count; i-- > 0;) {
		struct cost *awake = BUFFER_ITEMS(&map->items, struct cost) + i, asleep = *awake;
		if (!awake->slept)
			continue;
		asleep.key.use = USE_SLEEP;
		asleep.direct = (int64_t)((__int128)awake->direct * awake->slept / awake->time);
		asleep.time = awake->slept;
		awake->time -= asleep.time;
		awake->direct -= asleep.direct;
		if (!awake->time)
			map_remove(map, awake);
		cost_merge(map_get(map, &asleep.key), &asleep);
	}
	return costs_of(map);
}

struct costs costs_with_sleep(const struct costs *costs, struct map *map)
{
	COSTS_EACH (costs, row)
		cost_add(map, row);
	return costs_split_sleep(map);
}

int costliest_first(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;
	int order = ORDER(b->time, a->time);
	order = order ? order : ORDER(a->key.node, b->key.node);
	order = order ? order : ORDER(a->key.use, b->key.use);
	order = order ? order : word_compare(a->key.code.name, b->key.code.name);
	order = order ? order : word_compare(a->key.code.site, b->key.code.site);
	order = order ? order : word_compare(a->key.code.after, b->key.code.after);
	order = order ? order : ORDER(a->key.pattern, b->key.pattern);
	return order ? order : frame_compare(a->key.path, b->key.path);
}

struct costs costs_of(struct map *map)
{
	static const struct cost none;
	map_sort(map, costliest_first);
	struct costs costs = {.rows = map->count ? BUFFER_ITEMS(&map->items, struct cost) : &none, .count = map->count};
	COSTS_EACH (&costs, row)
		costs.total = capped_sum(costs.total, row->time);
	return costs;
}
