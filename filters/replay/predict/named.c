#include "filters/replay/predict/named.h"

#include <stdlib.h>

#include "filters/replay/analysis/counterparts.h"
#include "monitor/base/hash.h"

enum { RECENT_SHARE_BITS = 12 };

struct share_table share_table_open(double otherwise)
{
	return (struct share_table){MAP_OF(struct routine_share), otherwise, NULL};
}

void share_table_close(struct share_table *table)
{
	map_free(&table->all);
	free(table->recent);
}

static struct recent_share look_up(const struct share_table *table, const struct activity_key *what, int32_t node)
{
	struct recent_share shares = {.shorter = table->otherwise, .bar = INT64_MAX};
	if (what->use != USE_COMPUTING)
		return shares;
	const struct routine_share *shorter = map_find(&table->all,
						       &(struct share_key){node, STRETCHES_SHORTER, what->code}),
				   *longer = map_find(&table->all,
						      &(struct share_key){node, STRETCHES_LONGER, what->code});
	shares.shorter = shorter ? shorter->share : shares.shorter;
	shares.longer = longer ? longer->share : 0;
	shares.bar = longer ? longer->bar : shares.bar;
	return shares;
}

double share_table_find(struct share_table *table, const struct graph *graph, int32_t node, const struct record *point)
{
	uint64_t key = (uint64_t)point->activity << 32 | (uint32_t)(node + 1);
	table->recent = table->recent ?: allocate(1 << RECENT_SHARE_BITS, sizeof *table->recent);
	struct recent_share *recent = &table->recent[hash_place(key, RECENT_SHARE_BITS)];
	if (UNLIKELY(recent->key != key)) {
		*recent = look_up(table, &point_activity(graph, point)->key, node);
		recent->key = key;
	}
	return point->time - point->since > recent->bar ? recent->longer : recent->shorter;
}

bool named_is_empty(const struct named_work *work)
{
	return !memchr(work->marked, true, work->graph->activities.all.count);
}

static int mark_routine(struct named_work *work, const struct word *routine)
{
	const struct sampled_works *works = sampled_works_of(work->graph->partition.trace);
	if (!works)
		return -1;
	work->routine = routine;
	routine_shares(works, routine, &work->shares.all);
	struct map codes = SET_OF(struct code);
	MAP_EACH (&work->shares.all, struct routine_share, share)
		map_get(&codes, &share->key.code);
	for (size_t i = 0; i < work->graph->activities.all.count; i++) {
		const struct activity_key *key = &activity_at(&work->graph->activities, i)->key;
		work->marked[i] = key->use == USE_COMPUTING && map_find(&codes, &key->code);
	}
	map_free(&codes);
	return 0;
}

int named_open(struct named_work *work, const struct graph *graph, const struct word *name)
{
	*work = (struct named_work){graph, NULL, activities_named(graph, name), share_table_open(0)};
	if (!work->marked)
		return -1;
	return name && named_is_empty(work) ? mark_routine(work, name) : 0;
}

void named_close(struct named_work *work)
{
	free(work->marked);
	share_table_close(&work->shares);
}
