/* The results for one process: taken from the store, or worked out, and remembered on the trace. */
#include "filters/replay/analysis/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/counterparts.h"
#include "filters/replay/analysis/passes.h"
#include "filters/replay/analysis/routines.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/engine/threads.h"

struct owned_costs {
	struct costs costs;
	struct buffer rows;
};

static void free_costs(void *memory)
{
	struct owned_costs *owned = memory;
	buffer_free(&owned->rows);
	free(owned);
}

static struct owned_costs *own(struct map rows)
{
	struct owned_costs *owned = allocate(1, sizeof *owned);
	owned->costs = costs_of(&rows);
	owned->rows = map_take_items(&rows);
	return owned;
}

static void *find_costs(struct trace *trace, enum result result, int (*pass)(const struct graph *, struct map *))
{
	struct map rows = MAP_OF(struct cost);
	struct buffer stored;
	if (store_load(trace, result, &stored)) {
		rows_decode(&stored, &rows);
		buffer_free(&stored);
		return own(rows);
	}
	const struct graph *graph = graph_of(trace);
	if (graph && pass(graph, &rows) == 0)
		return own(rows);
	map_free(&rows);
	return NULL;
}

struct shared_rows {
	int (*pass)(const struct graph *, struct map *);
	struct map of_rank[GROUP_THREADS_MAX];
};

static int find_own_rows(const struct graph *part, void *context)
{
	struct shared_rows *shared = context;
	struct map *rows = &shared->of_rank[part->partition.group->rank];
	*rows = (struct map)MAP_OF(struct cost);
	return shared->pass(part, rows);
}

/* `rows` is empty. */
static int share_out(const struct graph *graph, int (*pass)(const struct graph *, struct map *), struct map *rows)
{
	struct shared_rows shared = {.pass = pass};
	int result = graph_share_out(graph, find_own_rows, &shared);
	*rows = shared.of_rank[0];
	for (struct map *other = shared.of_rank + 1; other < shared.of_rank + GROUP_THREADS_MAX; other++) {
		MAP_EACH (other, struct cost, row)
			cost_add(rows, row);
		map_free(other);
	}
	return result;
}

static int spending_pass_alone(const struct graph *graph, struct map *rows)
{
	return share_out(graph, spending_pass, rows);
}

static void *find_spending(struct trace *trace)
{
	return find_costs(trace, RESULT_SPENDING, spending_pass_alone);
}

static int causes_pass_alone(const struct graph *graph, struct map *rows)
{
	const struct costs *waits = waits_of(graph->partition.trace);
	const struct map *counterparts = waits ? counterparts_of(graph->partition.trace) : NULL;
	if (!counterparts)
		return -1;
	return waits->count ? causes_pass(graph, counterparts, rows) : 0;
}

static void *find_causes(struct trace *trace)
{
	return find_costs(trace, RESULT_CAUSES, causes_pass_alone);
}

static void *find_critical_path(struct trace *trace)
{
	return find_costs(trace, RESULT_CRITICAL_PATH, critical_path_pass);
}

static int sample_part(const struct graph *part, struct map *rows)
{
	return sampled_pass(part, spending_of(part->partition.trace), rows);
}

static int sampled_pass_alone(const struct graph *graph, struct map *rows)
{
	return spending_of(graph->partition.trace) ? share_out(graph, sample_part, rows) : -1;
}

static void *find_sampled(struct trace *trace)
{
	return find_costs(trace, RESULT_SAMPLED, sampled_pass_alone);
}

static void *find_waits(struct trace *trace)
{
	const struct costs *spending = spending_of(trace);
	if (!spending)
		return NULL;
	struct map rows = MAP_OF(struct cost);
	COSTS_EACH (spending, row)
		if (use_is_wait(row->key.use))
			cost_add(&rows, row);
	return own(rows);
}

static void *find_coverage(struct trace *trace)
{
	struct coverage stored;
	if (store_load_numbers(trace, RESULT_COVERAGE, (int64_t *)&stored, COVERAGE_NUMBERS))
		return duplicate(&stored, sizeof stored);
	const struct graph *graph = graph_of(trace);
	return graph ? duplicate(&graph->coverage, sizeof graph->coverage) : NULL;
}

REMEMBERED(const struct costs, spending_of, find_spending, free_costs)
REMEMBERED(const struct costs, sampled_of, find_sampled, free_costs)
REMEMBERED(const struct costs, waits_of, find_waits, free_costs)
REMEMBERED(const struct costs, causes_of, find_causes, free_costs)
REMEMBERED(const struct costs, critical_path_of, find_critical_path, free_costs)
REMEMBERED(const struct coverage, coverage_of, find_coverage, free)
