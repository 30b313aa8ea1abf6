#include "filters/replay/predict/spread.h"

#include <stdlib.h>

#include "filters/replay/analysis/counterparts.h"

/* A region that is left alone may well hold those that are meant, so they do not count as its own. */
static int leave_uneven(struct named_work *work, const struct names *uneven)
{
	for (size_t i = 0; i < uneven->count; i++) {
		bool *left = activities_named(work->graph, uneven->all[i]);
		if (!left)
			return -1;
		for (size_t activity = 0; activity < work->graph->activities.all.count; activity++) {
			struct code code = activity_at(&work->graph->activities, activity)->key.code;
			if (left[activity] &&
			    (!code.name || code.name == uneven->all[i] || code.site == uneven->all[i]))
				work->marked[activity] = false;
		}
		free(left);
	}
	return 0;
}

/* It must be closed in any case. */
static int open_work(struct named_work *named, const struct graph *graph, const struct balanced_work *work)
{
	return named_open(named, graph, work->name) ?: leave_uneven(named, &work->uneven);
}

/* Another balance takes whole stretches or, for a routine, a share of them. */
static int leave_to(struct spread_work *spread, const struct balanced_work *other)
{
	const struct graph *graph = spread->named.graph;
	struct named_work taken;
	int result = open_work(&taken, graph, other);
	if (result == 0 && taken.routine) {
		*BUFFER_PUSH(&spread->taken, struct named_work) = taken;
		return 0;
	}
	for (size_t i = 0; result == 0 && i < graph->activities.all.count; i++)
		spread->named.marked[i] &= !taken.marked[i];
	named_close(&taken);
	return result;
}

int spread_open(struct spread_work *spread, const struct graph *graph, const struct balanced_work *works, size_t count)
{
	spread->taken = (struct buffer){0};
	int result = open_work(&spread->named, graph, &works[count - 1]);
	for (size_t i = 0; result == 0 && i + 1 < count; i++)
		result = leave_to(spread, &works[i]);
	return result;
}

void spread_close(struct spread_work *spread)
{
	named_close(&spread->named);
	BUFFER_EACH (&spread->taken, struct named_work, routine)
		named_close(routine);
	buffer_free(&spread->taken);
}
