/* The POP model's figures: what keeps the nodes from computing all the time. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/predict/derive.h"

/* Of a node's first track. Of another, only `computing` counts: that in parallel regions. */
struct useful_life {
	int64_t start, end, useful, paused;
	int64_t computing; /* what is useful, less the work and the waits with other threads */
	bool first, initialized, over;
};

struct lives {
	const struct graph *graph;
	struct useful_life *of_track;
	bool *in_team; /* by activity */
};

static struct lives lives_open(const struct graph *graph)
{
	const struct partition *partition = &graph->partition;
	struct lives lives = {graph, allocate(partition->count, sizeof *lives.of_track),
			      allocate(graph->activities.all.count, sizeof *lives.in_team)};
	for (const struct node *node = partition->nodes; node && node < partition->nodes + partition->node_count;
	     node++)
		lives.of_track[first_index(partition, node->number)] =
			(struct useful_life){node->start, node->end, .first = true};
	for (size_t i = 0; i < graph->activities.all.count; i++)
		lives.in_team[i] = activity_computes_in(&graph->activities, i, word_of(TEAM_REGION));
	return lives;
}

static void measure(void *context, size_t index, const struct record *point)
{
	const struct lives *lives = context;
	struct useful_life *life = &lives->of_track[index];
	if (!life->first)
		life->computing += lives->in_team[point->activity] ? point->time - point->since : 0;
	if (!life->first || life->over)
		return;
	enum use use = point_activity(lives->graph, point)->key.use;
	int64_t stretch = point->time - GREATER(point->since, life->start);
	life->computing += use_is_work(use) ? stretch : 0;
	life->useful += use_is_work(use) || use == USE_THREADING ? stretch : 0;
	if (point->activity == ACTIVITY_PAUSED)
		life->paused += point->time - point->since;
	if (point->flags & POINT_INITIALIZED && !life->initialized)
		*life = (struct useful_life){point->time, life->end, .first = true, .initialized = true};
	if (point->flags & POINT_FINALIZING) {
		life->end = point->time;
		life->over = true;
	}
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

static void sum_threads(const struct lives *lives, struct efficiency *efficiency)
{
	const struct partition *partition = &lives->graph->partition;
	int64_t pool_threads = lives->graph->coverage.pool_threads;
	struct thread_sums sums = {.threads = (int64_t)GREATER(partition->trace->node_count, 1) + pool_threads};
	for (size_t i = 0; i < partition->count; i++)
		if (lives->of_track[i].first || pool_threads)
			add_thread(&sums, lives->of_track[i].computing);
	group_sum(partition->group, sums.mean, COUNT(sums.mean));
	group_least(partition->group, &sums.minus_most, 1);
	efficiency->threads = sums.threads;
	efficiency->mean_computing = sums.mean[0] + sums.mean[1] / sums.threads;
	efficiency->max_computing = -sums.minus_most;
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

static void sum_nodes(const struct lives *lives, int64_t ideal_time, struct efficiency *efficiency)
{
	enum { START, MINUS_END, MINUS_USEFUL, PAUSED, FIGURES };
	const struct partition *partition = &lives->graph->partition;
	int64_t nodes = (int64_t)GREATER(partition->trace->node_count, 1), busiest = INT64_MAX;
	int64_t least[FIGURES] = {TIME_MAX, 0, 1, TIME_MAX}, mean[2] = {0}; /* a quotient and a remainder */
	for (size_t i = 0; i < partition->node_count; i++) {
		struct useful_life life = lives->of_track[first_index(partition, partition->nodes[i].number)];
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
	int64_t run_time = GREATER(-least[MINUS_END] - least[START], 0);
	*efficiency = (struct efficiency){GREATER(run_time - least[PAUSED], 0), GREATER(ideal_time - least[PAUSED], 0),
					  mean[0] + mean[1] / nodes, GREATER(-least[MINUS_USEFUL], 0),
					  .busiest = busiest == INT64_MAX ? NONE : (int32_t)busiest};
	efficiency_divide(efficiency);
}

int efficiency_pass(const struct graph *graph, const struct model *model, struct efficiency *efficiency)
{
	struct timing ideal = {.settings = {.ideal = true, .keeps_probes = true}};
	struct lives lives = lives_open(graph);
	int result = retime_costs(graph, model, &ideal, 1, &(struct point_observer){measure, &lives});
	if (result == 0) {
		sum_nodes(&lives, ideal.finalizing - ideal.initialized, efficiency);
		sum_threads(&lives, efficiency);
	}
	free(lives.of_track);
	free(lives.in_team);
	return result;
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
	bool passed = model && efficiency_pass(graph_of(causal_trace_of(trace)), model, &efficiency) == 0;
	return passed ? duplicate(&efficiency, sizeof efficiency) : NULL;
}

REMEMBERED(const struct efficiency, efficiency_of, find_efficiency, free)
