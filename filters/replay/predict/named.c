#include "filters/replay/predict/named.h"

#include <stdlib.h>

#include "filters/replay/analysis/counterparts.h"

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
	routine_shares(works, routine, &work->shares);
	struct map codes = SET_OF(struct code);
	MAP_EACH (&work->shares, struct routine_share, share)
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
	*work = (struct named_work){graph, NULL, activities_named(graph, name), MAP_OF(struct routine_share)};
	if (!work->marked)
		return -1;
	return name && named_is_empty(work) ? mark_routine(work, name) : 0;
}

void named_close(struct named_work *work)
{
	free(work->marked);
	map_free(&work->shares);
}

double named_share(const struct named_work *work, int32_t node, size_t activity)
{
	if (!work->marked[activity] || !work->routine)
		return work->marked[activity];
	const struct routine_share *found = map_find(
		&work->shares, &(struct share_key){node, activity_at(&work->graph->activities, activity)->key.code});
	return found ? found->share : 0;
}
