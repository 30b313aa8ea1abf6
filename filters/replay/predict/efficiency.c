/* The POP model's figures: what keeps the nodes from computing all the time. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/predict/derive.h"

struct useful_life {
	int64_t start, end, useful, paused;
};

static int measure(const struct graph *graph, const struct node *node, struct useful_life *life)
{
	*life = (struct useful_life){node->start, .end = node->end};
	struct cursor cursor = cursor_open(graph->tapes, first_index(&graph->partition, node->number), FORWARD);
	bool initialized = false;
	for (struct step step; cursor_next(&cursor, &step);) {
		const struct record *point = step.point;
		if (use_is_work(point_activity(graph, point)->key.use))
			life->useful += point->time - GREATER(point->since, life->start);
		if (point->activity == ACTIVITY_PAUSED)
			life->paused += point->time - point->since;
		if (point->flags & POINT_INITIALIZED && !initialized) {
			initialized = true;
			*life = (struct useful_life){point->time, .end = node->end};
		}
		if (point->flags & POINT_FINALIZING) {
			life->end = point->time;
			break;
		}
	}
	return cursor_close(&cursor);
}

static double ratio(int64_t part, int64_t whole)
{
	return whole > 0 ? (double)part / (double)whole : NAN;
}

static void efficiency_divide(struct efficiency *efficiency)
{
	efficiency->load_balance = ratio(efficiency->mean_useful, efficiency->max_useful);
	efficiency->serialization = ratio(efficiency->max_useful, efficiency->ideal_run_time);
	efficiency->transfer = ratio(efficiency->ideal_run_time, efficiency->run_time);
	efficiency->communication = ratio(efficiency->max_useful, efficiency->run_time);
	efficiency->parallel = ratio(efficiency->mean_useful, efficiency->run_time);
}

int efficiency_pass(const struct graph *graph, const struct model *model, struct efficiency *efficiency)
{
	enum { START, MINUS_END, MINUS_USEFUL, PAUSED, FIGURES };
	const struct partition *partition = &graph->partition;
	int64_t nodes = (int64_t)GREATER(partition->trace->node_count, 1), busiest = INT64_MAX;
	int64_t least[FIGURES] = {TIME_MAX, 0, 1, TIME_MAX}, mean[2] = {0}; /* a quotient and a remainder */
	for (size_t i = 0; i < partition->node_count; i++) {
		struct useful_life life;
		if (measure(graph, &partition->nodes[i], &life) < 0)
			return -1;
		busiest = -life.useful < least[MINUS_USEFUL] ? partition->nodes[i].number : busiest;
		least[START] = LESSER(least[START], life.start);
		least[MINUS_END] = LESSER(least[MINUS_END], -life.end);
		least[MINUS_USEFUL] = LESSER(least[MINUS_USEFUL], -life.useful);
		least[PAUSED] = LESSER(least[PAUSED], life.paused);
		mean[0] += life.useful / nodes;
		mean[1] += life.useful % nodes;
	}
	int64_t own = least[MINUS_USEFUL];
	group_least(partition->group, least, FIGURES);
	group_sum(partition->group, mean, COUNT(mean));
	busiest = own == least[MINUS_USEFUL] ? busiest : INT64_MAX;
	group_least(partition->group, &busiest, 1);
	struct timing ideal;
	if (retime_costs(graph, model, &(struct settings){.ideal = true}, false, &ideal) < 0)
		return -1;
	int64_t run_time = GREATER(-least[MINUS_END] - least[START], 0),
		ideal_time = ideal.finalizing - ideal.initialized;
	*efficiency = (struct efficiency){GREATER(run_time - least[PAUSED], 0), GREATER(ideal_time - least[PAUSED], 0),
					  mean[0] + mean[1] / nodes, GREATER(-least[MINUS_USEFUL], 0),
					  .busiest = busiest == INT64_MAX ? NONE : (int32_t)busiest};
	efficiency_divide(efficiency);
	return 0;
}

static void *find_efficiency(struct trace *trace)
{
	struct efficiency efficiency;
	int64_t n[EFFICIENCY_NUMBERS];
	if (store_load_numbers(trace, RESULT_EFFICIENCY, n, EFFICIENCY_NUMBERS)) {
		efficiency = (struct efficiency){n[0], n[1], n[2], n[3], .busiest = (int32_t)n[4]};
		efficiency_divide(&efficiency);
		return duplicate(&efficiency, sizeof efficiency);
	}
	const struct model *model = model_of(trace);
	if (!model || efficiency_pass(graph_of(causal_trace_of(trace)), model, &efficiency) < 0)
		return NULL;
	return duplicate(&efficiency, sizeof efficiency);
}

REMEMBERED(const struct efficiency, efficiency_of, find_efficiency, free)
