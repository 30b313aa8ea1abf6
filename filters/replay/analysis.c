/* The results for one process: taken from the store, or worked out, and remembered on the trace. */
#include "filters/replay/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "filters/memo.h"
#include "filters/replay/counterparts.h"
#include "filters/replay/derive.h"
#include "filters/replay/passes.h"
#include "filters/replay/store.h"

struct owned_costs {
	struct costs costs;
	struct map rows;
};

static void free_costs(void *memory)
{
	struct owned_costs *owned = memory;
	map_free(&owned->rows);
	free(owned);
}

static struct owned_costs *own(struct map rows)
{
	struct owned_costs *owned = allocate(1, sizeof *owned);
	owned->rows = rows;
	owned->costs = costs_of(&owned->rows);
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

static void *find_spending(struct trace *trace)
{
	return find_costs(trace, RESULT_SPENDING, spending_pass);
}

static int causes_pass_alone(const struct graph *graph, struct map *rows)
{
	const struct map *counterparts = counterparts_of(graph->share.trace);
	return counterparts ? causes_pass(graph, counterparts, rows) : -1;
}

static void *find_causes(struct trace *trace)
{
	return find_costs(trace, RESULT_CAUSES, causes_pass_alone);
}

static void *find_critical_path(struct trace *trace)
{
	return find_costs(trace, RESULT_CRITICAL_PATH, critical_path_pass);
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

static bool load_numbers(struct trace *trace, enum result result, int64_t *numbers, size_t count)
{
	struct buffer stored;
	if (!store_load(trace, result, &stored))
		return false;
	numbers_decode(&stored, numbers, count);
	buffer_free(&stored);
	return true;
}

static void *kept(const void *value, size_t size)
{
	return memcpy(allocate(1, size), value, size);
}

static void *find_coverage(struct trace *trace)
{
	struct coverage stored;
	if (load_numbers(trace, RESULT_COVERAGE, (int64_t *)&stored, COVERAGE_NUMBERS))
		return kept(&stored, sizeof stored);
	const struct graph *graph = graph_of(trace);
	return graph ? kept(&graph->coverage, sizeof graph->coverage) : NULL;
}

static void *find_model(struct trace *trace)
{
	struct trace *causal = causal_trace_of(trace);
	const struct graph *graph = causal ? graph_of(causal) : NULL;
	struct model model;
	return graph && model_pass(graph, &model) == 0 ? kept(&model, sizeof model) : NULL;
}

static void *find_efficiency(struct trace *trace)
{
	struct efficiency efficiency;
	int64_t n[EFFICIENCY_NUMBERS];
	if (load_numbers(trace, RESULT_EFFICIENCY, n, EFFICIENCY_NUMBERS)) {
		efficiency = (struct efficiency){n[0], n[1], n[2], n[3], .busiest = (int32_t)n[4]};
		efficiency_divide(&efficiency);
		return kept(&efficiency, sizeof efficiency);
	}
	const struct model *model = model_of(trace);
	if (!model || efficiency_pass(graph_of(causal_trace_of(trace)), model, &efficiency) < 0)
		return NULL;
	return kept(&efficiency, sizeof efficiency);
}

#define REMEMBERED(type, name, make, release) \
	const type *name(struct trace *trace) \
	{ \
		static const struct memo memo = {make, release}; \
		return memo_get(trace, &memo); \
	}

REMEMBERED(struct costs, spending_of, find_spending, free_costs)
REMEMBERED(struct costs, waits_of, find_waits, free_costs)
REMEMBERED(struct costs, causes_of, find_causes, free_costs)
REMEMBERED(struct costs, critical_path_of, find_critical_path, free_costs)
REMEMBERED(struct coverage, coverage_of, find_coverage, free)
REMEMBERED(struct model, model_of, find_model, free)
REMEMBERED(struct efficiency, efficiency_of, find_efficiency, free)
