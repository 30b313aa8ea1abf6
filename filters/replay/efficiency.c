#include <math.h>

#include "filters/replay/passes.h"
#include "filters/replay/retime.h"

struct life {
	int64_t start, end, useful, paused;
};

static int measure(const struct graph *graph, size_t index, struct life *life)
{
	const struct node *node = &graph->share.nodes[index];
	*life = (struct life){node->start, .end = node->end};
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD);
	bool initialized = false;
	for (struct step step; cursor_next(&cursor, &step);) {
		const struct record *point = step.point;
		if (!point->thread && point_activity(graph, point)->key.use == USE_COMPUTING)
			life->useful += point->time - GREATER(point->since, life->start);
		if (!point->thread && point->activity == ACTIVITY_PAUSED)
			life->paused += point->time - point->since;
		if (point->flags & POINT_INITIALIZED && !initialized) {
			initialized = true;
			*life = (struct life){point->time, .end = node->end};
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

void efficiency_divide(struct efficiency *efficiency)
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
	const struct share *share = &graph->share;
	int64_t nodes = (int64_t)GREATER(share->trace->node_count, 1), busiest = INT64_MAX;
	int64_t least[FIGURES] = {TIME_MAX, 0, 1, TIME_MAX}, mean[2] = {0}; /* a quotient and a remainder */
	for (size_t i = 0; i < share->count; i++) {
		struct life life;
		if (measure(graph, i, &life) < 0)
			return -1;
		busiest = -life.useful < least[MINUS_USEFUL] ? share->nodes[i].number : busiest;
		least[START] = LESSER(least[START], life.start);
		least[MINUS_END] = LESSER(least[MINUS_END], -life.end);
		least[MINUS_USEFUL] = LESSER(least[MINUS_USEFUL], -life.useful);
		least[PAUSED] = LESSER(least[PAUSED], life.paused);
		mean[0] += life.useful / nodes;
		mean[1] += life.useful % nodes;
	}
	int64_t own = least[MINUS_USEFUL];
	crew_least(share->crew, least, FIGURES);
	crew_sum(share->crew, mean, COUNT(mean));
	busiest = own == least[MINUS_USEFUL] ? busiest : INT64_MAX;
	crew_least(share->crew, &busiest, 1);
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
