/* The facts about the run as a whole. */
#include "filters/diagnosis/facts.h"

#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/noise.h"
#include "filters/diagnosis/routine_facts.h"
#include "filters/diagnosis/servers.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/gaps.h"
#include "filters/replay/analysis/analysis.h"
#include "filters/replay/predict/predict.h"
#include "monitor/base/jobs.h"

#define SAMPLED_ENOUGH 0.75 /* of the computing */

/* The waiting whose cause is no part of the program's recorded work. */
static double excused(const struct costs *causes)
{
	double time = 0;
	COSTS_EACH (causes, row)
		if (row->key.use == USE_SETUP || row->key.use == USE_PAUSED)
			time += row->time - (row->key.pattern == WAIT_THREAD_SLEEP ? row->direct : 0);
	return time;
}

/* The fact is such as "stopped: the program handles SIGPROF". A thread that does little may cause it too. */
static const struct word *why_unsampled(const struct trace *trace, const struct survey *survey)
{
	const char *reason = strstr(trace_fact(trace, "samples") ?: "", ": ");
	bool matters =
		(double)survey->sampled < SAMPLED_ENOUGH * (double)(survey->spent[USE_COMPUTING] - survey->slept);
	return reason && matters ? word_of(reason + strlen(": ")) : NULL;
}

static int run_fact(struct trace *trace, bool with_efficiency, struct sink *sink)
{
	const struct survey *survey = survey_of(trace);
	const struct costs *causes = survey ? causes_of(trace) : NULL;
	const struct efficiency *efficiency = causes && with_efficiency ? efficiency_of(trace) : NULL;
	if (!causes || (with_efficiency && !efficiency))
		return -1;
	bool all_nodes = trace_fact(trace, "window") && !trace_fact(trace, "only");
	const struct ingredient *off = map_find(&mix_of_run(sampled_works_of(trace))->routines,
						(const struct word *[]){word_of(ROUTINE_OFF_CPU)});
	double queueing = 0, yielding = 0;
	for (size_t i = 0; i < trace->node_count; i++) {
		queueing += survey->nodes[i].ready;
		yielding += LESSER((double)survey->nodes[i].ready, crowded_time(&survey->nodes[i], &trace->nodes[i]));
	}
	fact_begin(sink, "run");
	fact_integer(sink, "nodes", trace->node_count);
	fact_seconds(sink, "span", trace->end - trace->start);
	fact_seconds(sink, "time", spent_running(survey->spent));
	fact_seconds(sink, "setup", survey->spent[USE_SETUP]);
	fact_seconds(sink, "paused", survey->spent[USE_PAUSED]);
	fact_seconds(sink, "computing", survey->spent[USE_COMPUTING]);
	fact_seconds(sink, "off-cpu", off ? off->time : 0);
	fact_seconds(sink, "sleeping", survey->slept);
	fact_seconds(sink, "waiting", spent_waiting(survey->spent));
	fact_seconds(sink, "excused", excused(causes));
	fact_seconds(sink, "transfer", survey->spent[USE_TRANSFER]);
	fact_seconds(sink, "io", survey->spent[USE_IO]);
	fact_seconds(sink, "other", (double)survey->spent[USE_OTHER] + survey->spent[USE_THREADING]);
	fact_seconds(sink, "monitoring", survey->monitoring);
	fact_seconds(sink, "queueing", queueing);
	fact_seconds(sink, "yielding", yielding);
	fact_integer(sink, "pieces", survey->pieces);
	fact_integer(sink, "collectives", survey->collectives);
	if (efficiency) {
		fact_ratio(sink, "load-balance", efficiency->load_balance, 1);
		fact_ratio(sink, "serialization", efficiency->serialization, 1);
	}
	fact_word(sink, "exit-status", word_of(trace_fact(trace, "exit-status") ?: "0"));
	fact_word(sink, "unsampled", why_unsampled(trace, survey));
	fact_symbol(sink, "library", survey->pvm ? "pvm" : "mpi");
	fact_symbol(sink, "cut", !survey->cut ? "no" : all_nodes ? "time" : "nodes");
	fact_symbol(sink, "throttled", survey->throttled ? "yes" : "no");
	fact_symbol(sink, "totals", survey->totals ? "yes" : "no");
	fact_symbol(sink, "gaps", trace_fact(trace, "missing-nodes") ? "yes" : "no");
	fact_end(sink);
	return 0;
}

static int coverage_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct coverage *coverage = coverage_of(trace);
	(void)survey;
	if (!coverage)
		return -1;
	fact_begin(sink, "coverage");
	fact_integer(sink, "messages", coverage->messages);
	fact_integer(sink, "lone-messages", coverage->lone_sends + coverage->lone_receives - coverage->unrecorded);
	fact_integer(sink, "unrecorded", coverage->unrecorded);
	fact_integer(sink, "lone-collectives", coverage->lone_collectives);
	fact_integer(sink, "backward", coverage->backward);
	fact_symbol(sink, "damaged", trace_damage(trace, 0) ? "yes" : "no");
	fact_end(sink);
	return 0;
}

static int graph_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct topology *graph = &survey->graph;
	const struct coverage *coverage = coverage_of(trace);
	if (!coverage)
		return -1;
	fact_begin(sink, "graph");
	fact_integer(sink, "talkers", graph->talkers);
	fact_integer(sink, "links", graph->links);
	fact_integer(sink, "degree", graph->degree);
	fact_integer(sink, "leaves", graph->leaves);
	fact_integer(sink, "followers", graph->followers);
	fact_integer(sink, "forks", graph->forks);
	fact_ratio(sink, "two-way", graph->two_way, graph->links);
	fact_ratio(sink, "turns", graph->turns, graph->messages);
	fact_ratio(sink, "awaited", survey->late_sends, coverage->messages);
	fact_end(sink);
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
	fact_begin(sink, "hub");
	fact_integer(sink, "node", survey->graph.hub);
	fact_integer(sink, "sends", hub->sends);
	fact_seconds(sink, "time", spent_running(hub->spent) - hub->spent[USE_UNFINISHED]);
	fact_seconds(sink, "waiting", spent_waiting(hub->spent));
	fact_seconds(sink, "others-computing", computing);
	fact_seconds(sink, "others-waiting", waiting);
	fact_seconds(sink, "start", first_recv == TIME_MAX ? 0 : GREATER(0, first_recv - hub->begun));
	fact_seconds(sink, "tail", tail);
	fact_end(sink);
	return 0;
}

/* A lower bound, since MPI's own polling is system time too. It is stretched by the time spent queueing for a core,
 * but not without limit: a node that mostly sleeps queues at each waking, whatever it does then. */
static double kernel_time(const struct node_survey *node)
{
	enum { STRETCH_MAX = 6, SYSTEM_MIN = 50 * 1000 * 1000 /* the kernel counts it in ticks of up to 10 ms */ };
	if (node->system < SYSTEM_MIN)
		return 0;
	double computing = node->spent[USE_COMPUTING], on_core = (double)node->user + node->system;
	double stretched = on_core > 0 ? node->system * LESSER(1 + node->ready / on_core, STRETCH_MAX) : 0;
	return GREATER(0, LESSER(computing, stretched - (spent_running(node->spent) - computing)));
}

/* The routine in which samples find half of that time, as they do only if it makes page faults. */
static void fault_slots(const struct survey *survey, double time, struct sink *sink)
{
	const struct faulting_routine *most = NULL;
	MAP_EACH (&survey->faulting, struct faulting_routine, routine)
		most = !most || routine->time > most->time ? routine : most;
	if (!most || (double)most->time < time / 2 || !routine_is_code(most->key))
		return;
	path_slots(survey, most->path, sink);
	fact_integer(sink, "faults", most->faults);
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
	fact_begin(sink, "kernel");
	fact_nodes(sink, "nodes", trace, marked);
	fact_seconds(sink, "time", time);
	fact_seconds(sink, "computing", computing);
	fact_symbol(sink, "threaded", other_threads > computing / 4 ? "yes" : "no");
	fault_slots(survey, time, sink);
	fact_end(sink);
	free(marked);
	return 0;
}

/* These follow the run's fact. */
static facts_part *const parts[] = {coverage_fact, graph_fact,	    hub_fact,	  servers_fact, host_facts,
				    kernel_fact,   preemption_fact, hotspot_fact, stop_facts,	place_facts,
				    thread_facts,  phase_facts,	    change_facts, memory_facts, handle_facts};

struct fact_finding {
	const struct groundwork *work;
	struct sink texts[COUNT(parts)];
};

/* The groundwork, and then the parts. Those go from the last, since the first ones need the longest pass. */
static int find_facts(size_t number, void *context)
{
	struct fact_finding *finding = context;
	if (number < GROUNDWORK_PASSES)
		return groundwork_pass(finding->work, number);
	size_t part = GROUNDWORK_PASSES + COUNT(parts) - 1 - number;
	const struct survey *survey = survey_of(finding->work->trace);
	return survey ? parts[part](finding->work->trace, survey, &finding->texts[part]) : -1;
}

int facts_from(const struct groundwork *work, struct sink *sink)
{
	struct trace *trace = work->trace;
	struct fact_finding finding = {.work = work};
	size_t threads = LESSER(passes_at_once(trace), GROUNDWORK_PASSES);
	int result =
		groundwork_begin(work) ?: jobs_run_on(threads, GROUNDWORK_PASSES + COUNT(parts), find_facts, &finding);
	if (result == 0 && basis_note(trace))
		sink_print(sink, "; %s\n", basis_note(trace));
	result = result ?: run_fact(trace, work->efficiency, sink);
	for (struct sink *text = finding.texts; text < finding.texts + COUNT(parts); text++) {
		if (result == 0 && text->held.length)
			sink_bytes(sink, must_alloc(text->held.failed ? NULL : text->held.data), text->held.length);
		buffer_free(&text->held);
	}
	return result;
}

int facts_file(struct trace *trace, struct sink *sink)
{
	return facts_from(&(struct groundwork){trace, .efficiency = true}, sink);
}
