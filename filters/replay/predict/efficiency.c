/* The POP model's figures: what keeps the nodes from computing all the time. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/predict/derive.h"

struct useful_life {
	int64_t start, end, useful, paused;
	int64_t computing; /* what is useful, less the work and the waits with other threads */
};

static int measure(const struct graph *graph, const struct node *node, struct useful_life *life)
{
	*life = (struct useful_life){node->start, .end = node->end};
	struct cursor cursor = cursor_open(graph->tapes, first_index(&graph->partition, node->number), FORWARD);
	bool initialized = false;
	for (struct step step; cursor_next(&cursor, &step);) {
		const struct record *point = step.point;
		enum use use = point_activity(graph, point)->key.use;
		int64_t stretch = point->time - GREATER(point->since, life->start);
		life->computing += use_is_work(use) ? stretch : 0;
		life->useful += use_is_work(use) || use == USE_THREADING ? stretch : 0;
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

/* What another track computes in parallel regions, or -1. */
static int64_t computing_in_teams(const struct graph *graph, size_t index, const bool *in_team)
{
	int64_t time = 0;
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD);
	for (struct step step; cursor_next(&cursor, &step);)
		time += in_team[step.point->activity] ? step.point->time - step.point->since : 0;
	return cursor_close(&cursor) < 0 ? -1 : time;
}

/* Sums of times are kept as a quotient and a remainder. */
struct thread_sums {
	int64_t threads, mean[2], minus_most;
};

static void add_thread(struct thread_sums *sums, int64_t computing)
{
	sums->mean[0] += computing / sums->threads;
	sums->mean[1] += computing % sums->threads;
	sums->minus_most = LESSER(sums->minus_most, -computing);
}

/* Adds the pools' threads to the first ones, and sets the figures. */
static int sum_threads(const struct graph *graph, struct thread_sums *sums, struct efficiency *efficiency)
{
	const struct partition *partition = &graph->partition;
	bool *in_team = allocate(graph->activities.all.count, sizeof *in_team);
	int64_t time = 0;
	for (size_t i = 0; i < graph->activities.all.count; i++)
		in_team[i] = activity_computes_in(&graph->activities, i, word_of(TEAM_REGION));
	for (size_t i = 0; graph->coverage.pool_threads && i < partition->count && time >= 0; i++)
		if (i != first_index(partition, track_at(partition, i)->node))
			add_thread(sums, time = computing_in_teams(graph, i, in_team));
	free(in_team);
	if (time < 0)
		return -1;
	group_sum(partition->group, sums->mean, COUNT(sums->mean));
	group_least(partition->group, &sums->minus_most, 1);
	efficiency->threads = sums->threads;
	efficiency->mean_computing = sums->mean[0] + sums->mean[1] / sums->threads;
	efficiency->max_computing = -sums->minus_most;
	return 0;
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
	struct thread_sums threads = {.threads = nodes + graph->coverage.pool_threads};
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
		add_thread(&threads, life.computing);
	}
	int64_t own = least[MINUS_USEFUL];
	group_least(partition->group, least, FIGURES);
	group_sum(partition->group, mean, COUNT(mean));
	busiest = own == least[MINUS_USEFUL] ? busiest : INT64_MAX;
	group_least(partition->group, &busiest, 1);
	struct timing ideal;
	if (retime_costs(graph, model, &(struct settings){.ideal = true, .keeps_probes = true}, false, &ideal) < 0)
		return -1;
	int64_t run_time = GREATER(-least[MINUS_END] - least[START], 0),
		ideal_time = ideal.finalizing - ideal.initialized;
	*efficiency = (struct efficiency){GREATER(run_time - least[PAUSED], 0), GREATER(ideal_time - least[PAUSED], 0),
					  mean[0] + mean[1] / nodes, GREATER(-least[MINUS_USEFUL], 0),
					  .busiest = busiest == INT64_MAX ? NONE : (int32_t)busiest};
	efficiency_divide(efficiency);
	return sum_threads(graph, &threads, efficiency);
}

static void *find_efficiency(struct trace *trace)
{
	struct efficiency efficiency;
	int64_t n[EFFICIENCY_NUMBERS];
	if (store_load_numbers(trace, RESULT_EFFICIENCY, n, EFFICIENCY_NUMBERS)) {
		efficiency =
			(struct efficiency){n[0], n[1], n[2], n[3], (int32_t)n[4], n[5], n[6], .max_computing = n[7]};
		efficiency_divide(&efficiency);
		return duplicate(&efficiency, sizeof efficiency);
	}
	const struct model *model = model_of(trace);
	if (!model || efficiency_pass(graph_of(causal_trace_of(trace)), model, &efficiency) < 0)
		return NULL;
	return duplicate(&efficiency, sizeof efficiency);
}

REMEMBERED(const struct efficiency, efficiency_of, find_efficiency, free)
