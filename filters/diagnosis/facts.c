/* The facts about the run as a whole. */
#include "filters/diagnosis/facts.h"

#include <stdlib.h>

#include "filters/calltree.h"
#include "filters/diagnosis/sheet.h"
#include "filters/replay/analysis.h"

/* The waiting whose cause is no part of the program's recorded work. */
static double excused(const struct costs *causes)
{
	double time = 0;
	COSTS_EACH (causes, row)
		time += row->key.use == USE_SETUP || row->key.use == USE_PAUSED ? row->time : 0;
	return time;
}

static int run_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct efficiency *efficiency = efficiency_of(trace);
	const struct costs *causes = efficiency ? causes_of(trace) : NULL;
	if (!causes)
		return -1;
	bool all_nodes = trace_fact(trace, "window") && !trace_fact(trace, "only");
	double queueing = 0;
	for (size_t i = 0; i < trace->node_count; i++)
		queueing += survey->nodes[i].ready;
	sheet_begin(sink, "run");
	sheet_integer(sink, "nodes", trace->node_count);
	sheet_seconds(sink, "span", trace->end - trace->start);
	sheet_seconds(sink, "time", spent_running(survey->spent));
	sheet_seconds(sink, "setup", survey->spent[USE_SETUP]);
	sheet_seconds(sink, "paused", survey->spent[USE_PAUSED]);
	sheet_seconds(sink, "computing", survey->spent[USE_COMPUTING]);
	sheet_seconds(sink, "waiting", spent_waiting(survey->spent));
	sheet_seconds(sink, "excused", excused(causes));
	sheet_seconds(sink, "transfer", survey->spent[USE_TRANSFER]);
	sheet_seconds(sink, "io", survey->spent[USE_IO]);
	sheet_seconds(sink, "other", survey->spent[USE_OTHER]);
	sheet_seconds(sink, "monitoring", survey->monitoring);
	sheet_seconds(sink, "queueing", queueing);
	sheet_integer(sink, "pieces", survey->pieces);
	sheet_integer(sink, "collectives", survey->collectives);
	sheet_ratio(sink, "load-balance", efficiency->load_balance, 1);
	sheet_ratio(sink, "serialization", efficiency->serialization, 1);
	sheet_symbol(sink, "library", survey->pvm ? "pvm" : "mpi");
	sheet_symbol(sink, "cut", !survey->cut ? "no" : all_nodes ? "time" : "nodes");
	sheet_symbol(sink, "throttled", survey->throttled ? "yes" : "no");
	sheet_symbol(sink, "totals", survey->totals ? "yes" : "no");
	sheet_symbol(sink, "gaps", trace_fact(trace, "missing-nodes") ? "yes" : "no");
	sheet_end(sink);
	return 0;
}

static int coverage_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct coverage *coverage = coverage_of(trace);
	(void)survey;
	if (!coverage)
		return -1;
	sheet_begin(sink, "coverage");
	sheet_integer(sink, "messages", coverage->messages);
	sheet_integer(sink, "lone-messages", coverage->lone_sends + coverage->lone_receives - coverage->unrecorded);
	sheet_integer(sink, "unrecorded", coverage->unrecorded);
	sheet_integer(sink, "lone-collectives", coverage->lone_collectives);
	sheet_integer(sink, "backward", coverage->backward);
	sheet_symbol(sink, "damaged", trace_damage(trace, 0) ? "yes" : "no");
	sheet_end(sink);
	return 0;
}

static int graph_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct topology *graph = &survey->graph;
	(void)trace;
	sheet_begin(sink, "graph");
	sheet_integer(sink, "talkers", graph->talkers);
	sheet_integer(sink, "links", graph->links);
	sheet_integer(sink, "degree", graph->degree);
	sheet_integer(sink, "leaves", graph->leaves);
	sheet_integer(sink, "followers", graph->followers);
	sheet_integer(sink, "forks", graph->forks);
	sheet_ratio(sink, "two-way", graph->two_way, graph->links);
	sheet_ratio(sink, "turns", graph->turns, graph->messages);
	sheet_end(sink);
	return 0;
}

static int hub_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	if (survey->graph.hub == NONE)
		return 0;
	const struct node_survey *hub = &survey->nodes[node_index(trace, survey->graph.hub)];
	const struct node_survey *end = survey->nodes + trace->node_count;
	double computing = 0, waiting = 0, tail = 0;
	int64_t last_send = 0, first_recv = TIME_MAX;
	for (const struct node_survey *node = survey->nodes; node < end; node++)
		last_send = node == hub ? last_send : GREATER(last_send, node->last_send);
	for (const struct node_survey *node = survey->nodes; node < end; node++) {
		if (node == hub)
			continue;
		computing += node->spent[USE_COMPUTING];
		waiting += spent_waiting(node->spent);
		first_recv = node->first_recv == NONE ? first_recv : LESSER(first_recv, node->first_recv);
		tail += node->last_send == NONE ? 0 : last_send - node->last_send;
	}
	sheet_begin(sink, "hub");
	sheet_integer(sink, "node", survey->graph.hub);
	sheet_integer(sink, "sends", hub->sends);
	sheet_seconds(sink, "time", spent_running(hub->spent));
	sheet_seconds(sink, "waiting", spent_waiting(hub->spent));
	sheet_seconds(sink, "others-computing", computing);
	sheet_seconds(sink, "others-waiting", waiting);
	sheet_seconds(sink, "start", first_recv == TIME_MAX ? 0 : GREATER(0, first_recv - hub->begun));
	sheet_seconds(sink, "tail", tail);
	sheet_end(sink);
	return 0;
}

/* A lower bound, since MPI's own polling is system time too. It is stretched by the time spent queueing for a core,
 * but not without limit: a node that mostly sleeps queues at each waking, whatever it does then. */
static double kernel_time(const struct node_survey *node)
{
	enum { STRETCH_MAX = 6 };
	double computing = node->spent[USE_COMPUTING], on_core = (double)node->user + node->system;
	double stretched = on_core > 0 ? node->system * LESSER(1 + node->ready / on_core, STRETCH_MAX) : 0;
	return GREATER(0, LESSER(computing, stretched - (spent_running(node->spent) - computing)));
}

static int kernel_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	double most = 0, time = 0, computing = 0, other_threads = 0;
	for (size_t i = 0; i < trace->node_count; i++)
		most = GREATER(most, kernel_time(&survey->nodes[i]));
	if (most == 0)
		return 0;
	bool *marked = allocate(trace->node_count, sizeof *marked);
	for (size_t i = 0; i < trace->node_count; i++) {
		marked[i] = kernel_time(&survey->nodes[i]) >= most / 4;
		time += marked[i] * kernel_time(&survey->nodes[i]);
		computing += marked[i] * survey->nodes[i].spent[USE_COMPUTING];
		other_threads += marked[i] * survey->nodes[i].other_threads;
	}
	sheet_begin(sink, "kernel");
	sheet_nodes(sink, "nodes", trace, marked);
	sheet_seconds(sink, "time", time);
	sheet_seconds(sink, "computing", computing);
	sheet_symbol(sink, "threaded", other_threads > computing / 4 ? "yes" : "no");
	sheet_end(sink);
	free(marked);
	return 0;
}

struct sampled {
	const struct word *key;
	double samples;
};

static int hotspot_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct calltree *tree = calltree_of_samples(trace);
	struct map functions = MAP_OF(struct sampled);
	struct sampled hottest = {0};
	double all = 0;
	(void)survey;
	for (size_t i = 1; tree && i < tree->count; i++) {
		struct sampled *function = map_get(&functions, &tree->paths[i].name);
		function->samples += tree->paths[i].self_calls;
		all += tree->paths[i].self_calls;
		hottest = function->samples > hottest.samples ? *function : hottest;
	}
	map_free(&functions);
	if (hottest.key) {
		sheet_begin(sink, "hotspot");
		sheet_word(sink, "name", hottest.key);
		sheet_ratio(sink, "share", hottest.samples, all);
		sheet_end(sink);
	}
	return tree ? 0 : -1;
}

int facts_file(struct trace *trace, struct sink *sink)
{
	static facts_part *const parts[] = {run_fact,	 coverage_fact, graph_fact, hub_fact,	host_facts,
					    kernel_fact, hotspot_fact,	stop_facts, place_facts};
	const struct survey *survey = survey_of(trace);
	for (size_t i = 0; survey && i < COUNT(parts); i++)
		if (parts[i](trace, survey, sink) < 0)
			return -1;
	return survey ? 0 : -1;
}
