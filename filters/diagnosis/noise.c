#include "filters/diagnosis/noise.h"

#include <math.h>
#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/lengths.h"
#include "filters/replay/analysis/works.h"

#define SLOWER 1.03 /* than the mean, for a node that is a culprit whatever the noise does */

/* One node's time at a place. */
struct node_pace {
	double running, steady, preempted;
};

/* A thread that blocks is off its processor too, but of its own accord. */
static double preempted_share(const struct node_survey *node)
{
	return node->off_cpu > 0 && node->ready > 0 ? fmin((double)node->ready / (double)node->off_cpu, 1) : 0;
}

static void measure(struct trace *trace, const struct survey *survey, const struct code_place *place,
		    const double *time, struct node_pace *paces)
{
	const struct cost *const *spent = BUFFER_ITEMS(&place->spent, const struct cost *);
	BUFFER_EACH (rows_of_work(sampled_works_of(trace), spent[0]->key.code), const struct cost *, row) {
		int64_t index = node_index(trace, (*row)->key.node);
		if (frame_of((*row)->key.path, word_of(ROUTINE_OFF_CPU)))
			paces[index].preempted += (double)(*row)->time * preempted_share(&survey->nodes[index]);
	}
	BUFFER_EACH (&place->spent, const struct cost *, row) {
		struct code code =
			(*row)->key.code.name ? (struct code){.name = (*row)->key.code.name} : (*row)->key.code;
		const struct steady_share *steady =
			map_find(&survey->steady, &(struct steady_key){(*row)->key.node, code});
		paces[node_index(trace, (*row)->key.node)].steady +=
			(double)(*row)->time * (steady ? steady->share : 1);
	}
	for (size_t i = 0; i < trace->node_count; i++) {
		paces[i].preempted = fmin(paces[i].preempted, time[i] * 0.999); /* a node that has the place keeps it */
		paces[i].running = time[i] - paces[i].preempted;
		paces[i].steady = fmin(paces[i].steady, paces[i].running);
	}
}

/* Of the nodes that have the place, and whose mark is as given. Without marks, of all. */
static struct node_pace mean_pace(const struct node_pace *paces, size_t count, const bool *marks, bool mark)
{
	struct node_pace sum = {0};
	double nodes = 0;
	for (size_t i = 0; i < count; i++)
		if (paces[i].running > 0 && (!marks || marks[i] == mark)) {
			sum = (struct node_pace){sum.running + paces[i].running, sum.steady + paces[i].steady,
						 sum.preempted + paces[i].preempted};
			nodes++;
		}
	nodes = fmax(nodes, 1);
	return (struct node_pace){sum.running / nodes, sum.steady / nodes, sum.preempted / nodes};
}

static bool is_slower(const struct node_pace *pace, struct node_pace mean)
{
	return pace->running > SLOWER * mean.running && pace->steady > SLOWER * mean.steady;
}

/* Under noise any node is late at times. `waited` is the delay for each other node. */
static void mark_slower(const struct node_pace *paces, size_t count, double waited, bool *culprit)
{
	struct node_pace mean = mean_pace(paces, count, NULL, false);
	bool *slower = allocate(count, sizeof *slower), any = false, all_blamed = true;
	for (size_t i = 0; i < count; i++) {
		any |= slower[i] = is_slower(&paces[i], mean);
		all_blamed &= culprit[i] || !paces[i].running;
	}
	double surplus = mean_pace(paces, count, slower, true).running - mean_pace(paces, count, slower, false).running;
	if (any && (mean.preempted * (double)count >= waited / 2 || (all_blamed && surplus >= waited / 4)))
		memcpy(culprit, slower, count * sizeof *culprit);
	free(slower);
}

/* The monitor's fixed loop on the culprits' cores, against their peers' and against their own best. */
static void core_slots(const struct survey *survey, const struct node_pace *paces, size_t count, const bool *culprit,
		       struct sink *sink)
{
	double pace[2] = {0}, best = 0, nodes[2] = {0};
	for (size_t i = 0; i < count; i++)
		if (paces[i].running > 0 && survey->nodes[i].pace && survey->nodes[i].best_pace) {
			pace[culprit[i]] += (double)survey->nodes[i].pace;
			best += culprit[i] * (double)survey->nodes[i].best_pace;
			nodes[culprit[i]]++;
		}
	if (!nodes[false] || !nodes[true])
		return;
	fact_ratio(sink, "core-slower", pace[true] / nodes[true], pace[false] / nodes[false]);
	fact_ratio(sink, "core-disturbed", pace[true], best);
}

int64_t noise_slots(struct trace *trace, const struct survey *survey, const struct code_place *place, double *time,
		    bool *culprit, struct sink *sink)
{
	size_t count = trace->node_count;
	if (mix_of_run(sampled_works_of(trace))->samples && place->spent.length) {
		struct node_pace *paces = allocate(count, sizeof *paces);
		double preempted = 0;
		measure(trace, survey, place, time, paces);
		for (size_t i = 0; i < count; i++) {
			preempted += paces[i].preempted;
			time[i] = paces[i].running;
		}
		if (place->delay && count > 1)
			mark_slower(paces, count, (double)place->delay / (double)(count - 1), culprit);
		struct node_pace culprits = mean_pace(paces, count, culprit, true),
				 peers = mean_pace(paces, count, culprit, false);
		fact_seconds(sink, "preempted", preempted);
		fact_ratio(sink, "stretched", culprits.running + culprits.preempted, culprits.running);
		fact_ratio(sink, "steady", culprits.steady, culprits.running);
		fact_ratio(sink, "steady-surplus", culprits.steady - peers.steady, culprits.steady);
		core_slots(survey, paces, count, culprit, sink);
		free(paces);
	}
	int64_t culprits = 0;
	for (size_t i = 0; i < count; i++)
		culprits += culprit[i];
	return culprits;
}

static double preempted_time(const struct node_survey *node)
{
	return (double)node->off_cpu * preempted_share(node);
}

int preemption_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	double most = 0, time = 0, computing = 0;
	for (size_t i = 0; i < trace->node_count; i++)
		most = fmax(most, preempted_time(&survey->nodes[i]));
	if (most == 0)
		return 0;
	bool *marked = allocate(trace->node_count, sizeof *marked);
	for (size_t i = 0; i < trace->node_count; i++) {
		marked[i] = preempted_time(&survey->nodes[i]) >= most / 3;
		time += marked[i] * preempted_time(&survey->nodes[i]);
		computing += marked[i] * (double)survey->nodes[i].spent[USE_COMPUTING];
	}
	fact_begin(sink, "preemption");
	fact_nodes(sink, "nodes", trace, marked);
	fact_seconds(sink, "time", time);
	fact_seconds(sink, "computing", computing);
	fact_end(sink);
	free(marked);
	return 0;
}
