/* The facts about threads: what each kind of loss comes to, and its costliest place. */
#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"
#include "filters/diagnosis/routine_facts.h"
#include "filters/model/calls.h"
#include "filters/replay/predict/predict.h"

enum { NEGLIGIBLE_SHARE = 100 };

enum thread_loss { LOSS_IMBALANCE, LOSS_SERIAL, LOSS_LOCK, LOSS_OVERHEAD, LOSS_STARTS, LOSS_PARKED, LOSSES };

struct loss_site {
	const struct word *key;
	double time;
	int64_t count;
	const struct cost *costliest;
};

struct loss_sum {
	double time; /* of waits, by their causes, so that none counts twice */
	struct map sites;
	double *by_node;
};

static enum thread_loss loss_of_spending(const struct cost *row)
{
	struct call_type type = call_type(row->key.code.name);
	enum call_class class = type.class;
	if (type.operation == OP_THREAD_CREATE)
		return row->key.use == USE_THREADING ? LOSS_STARTS : LOSSES;
	if (row->key.use == USE_THREADING)
		return class == CALL_THREAD_LOCK ? LOSS_LOCK : class < CALL_THREAD_LOCK ? LOSS_OVERHEAD : LOSSES;
	if (row->key.use == WAIT_THREAD_SLEEP)
		return class == CALL_THREAD_SLEEP ? LOSS_PARKED : LOSSES;
	return row->key.use == WAIT_THREAD_BARRIER ? LOSS_IMBALANCE
	       : row->key.use == WAIT_THREAD_LOCK  ? LOSS_LOCK
						   : LOSSES;
}

/* Rows come with the costliest first. */
static void add_loss(struct trace *trace, struct loss_sum *sum, const struct cost *row)
{
	struct loss_site *site = map_get(&sum->sites, &row->key.code.site);
	site->costliest = site->costliest ?: row;
	site->time += row->time;
	site->count += row->count;
	sum->time += use_is_wait(row->key.use) ? 0 : row->time;
	sum->by_node[node_index(trace, row->key.node)] += row->time;
}

/* These include the waits in MPI that were passed on to threads. One that is late for a barrier from a call, or because
 * it was slow to wake, has no excess of work. */
static void add_cause(struct trace *trace, struct loss_sum *sums, const struct cost *row)
{
	enum use use = row->key.use, pattern = row->key.pattern;
	if (pattern == WAIT_THREAD_IDLE && use == USE_COMPUTING)
		add_loss(trace, &sums[LOSS_SERIAL], row);
	else if (pattern == WAIT_THREAD_LOCK)
		sums[LOSS_LOCK].time += row->time;
	else if (pattern == WAIT_THREAD_BARRIER && (use == USE_COMPUTING || use == USE_UNKNOWN))
		sums[LOSS_IMBALANCE].time += row->time;
	else if (pattern == WAIT_THREAD_BARRIER && use == USE_THREADING)
		sums[LOSS_OVERHEAD].time += row->time;
}

/* The computing that a barrier at the site waits for: the costliest such cause there, or else anywhere. */
static const struct cost *uneven_work(const struct costs *causes, const struct word *site)
{
	const struct cost *any = NULL;
	COSTS_EACH (causes, row)
		if (row->key.use == USE_COMPUTING && row->key.pattern == WAIT_THREAD_BARRIER) {
			if (row->key.code.site == site)
				return row;
			any = any ?: row;
		}
	return any;
}

/* The routine that takes most of the work's time, if samples tell; else that in which the call is made. */
static void routine_slots_of(struct trace *trace, const struct survey *survey, const struct cost *work,
			     struct code call, struct sink *sink)
{
	const struct sampled_works *works = sampled_works_of(trace);
	struct mix mix = mix_new(), none = mix_new();
	if (work && mix_of_run(works)->samples)
		BUFFER_EACH (rows_of_work(works, work->key.code), const struct cost *, row)
			mix_add(&mix, *row);
	struct excess most = excess_find(&mix, &none, mix_of_run(works));
	bool named = most.state == EXCESS_NAMED && routine_is_code(most.path->routine);
	fact_word(sink, "routine", named ? most.path->routine : routine_of_call(survey, call));
	fact_word(sink, "routine-place", named ? routine_phrase(survey, most.path) : NULL);
	mix_free(&mix);
}

static void nodes_slot(struct trace *trace, const double *by_node, struct sink *sink)
{
	double most = 0;
	bool *marked = allocate(trace->node_count, sizeof *marked);
	for (size_t i = 0; i < trace->node_count; i++)
		most = GREATER(most, by_node[i]);
	for (size_t i = 0; i < trace->node_count; i++)
		marked[i] = by_node[i] >= most / 4;
	fact_nodes(sink, "nodes", trace, marked);
	free(marked);
}

static void loss_fact(struct trace *trace, const struct survey *survey, enum thread_loss loss,
		      const struct loss_sum *sum, struct sink *sink)
{
	static const char *const kinds[LOSSES] = {"imbalance", "serial", "lock", "overhead", "starts", "parked"};
	const struct loss_site *top = NULL;
	double at_sites = 0;
	MAP_EACH (&sum->sites, struct loss_site, site) {
		top = !top || site->time > top->time ? site : top;
		at_sites += site->time;
	}
	if (!top)
		return;
	const struct cost *row = top->costliest;
	const struct code_survey *calls =
		map_find(&survey->codes, &(struct code){row->key.code.name, .site = top->key});
	fact_begin(sink, "thread-loss");
	fact_symbol(sink, "kind", kinds[loss]);
	fact_seconds(sink, "time", sum->time);
	nodes_slot(trace, sum->by_node, sink);
	fact_word(sink, "name", row->key.code.name);
	fact_word(sink, "site", top->key);
	fact_word(sink, "after", row->key.code.after);
	fact_word(sink, "setting", settings_name(top->key ?: row->key.code.name));
	fact_ratio(sink, "share", top->time, at_sites);
	fact_seconds(sink, "site-time", top->time);
	fact_integer(sink, "count",
		     loss == LOSS_IMBALANCE || loss == LOSS_SERIAL || !calls ? top->count : calls->count);
	fact_seconds(sink, "from", row->worst.from);
	fact_seconds(sink, "until", row->worst.until);
	routine_slots_of(trace, survey,
			 loss == LOSS_SERIAL	  ? row
			 : loss == LOSS_IMBALANCE ? uneven_work(causes_of(trace), top->key)
						  : NULL,
			 row->key.code.name ? row->key.code : (struct code){word_of(TEAM_REGION), .site = top->key},
			 sink);
	fact_end(sink);
}

static void team_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	int64_t largest = 0, regions = 0;
	for (size_t i = 0; i < trace->node_count; i++) {
		largest = GREATER(largest, survey->nodes[i].team_size);
		regions = capped_sum(regions, survey->nodes[i].regions);
	}
	if (!largest)
		return;
	fact_begin(sink, "teams");
	fact_integer(sink, "size", largest);
	fact_integer(sink, "regions", regions);
	fact_end(sink);
}

static void new_threads_fact(const struct survey *survey, struct sink *sink)
{
	if (survey->created <= 0)
		return;
	fact_begin(sink, "new-threads");
	fact_integer(sink, "count", survey->created);
	fact_integer(sink, "unrecorded", GREATER(survey->created - survey->started, 0));
	fact_seconds(sink, "queueing", survey->cut ? 0 : (double)survey->threads_queued);
	fact_end(sink);
}

static bool team_lacks_cores(const struct node_survey *node)
{
	return node->team_cores && node->team_cores < node->team_size;
}

/* The kernel's figure is of the node's whole life. A view has no more of it than its own samples and calls show.
 * The time of displaced threads is not in the whole that percentages are of, so the loss is scaled to that. */
static double lost_to_sharing(const struct trace *trace, const struct survey *survey, size_t index)
{
	const struct node_survey *node = &survey->nodes[index];
	if (team_lacks_cores(node))
		return spent_running(node->spent) * (1 - (double)node->team_cores / node->team_size);
	double lost = crowded_time(node, &trace->nodes[index]);
	double running = (double)spent_running(node->spent), displaced = (double)node->crowding.displaced;
	lost = LESSER(lost, (double)node->crowding.off_cpu + displaced + (double)node->spent[USE_THREADING]);
	return lost * running / GREATER(running + displaced, 1);
}

/* Of the node that is worst off, with the loss of all. */
static int shared_cores_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	double *lost = allocate(trace->node_count + 1, sizeof *lost), time = 0;
	size_t most = 0;
	for (size_t i = 0; i < trace->node_count; i++) {
		time += lost[i] = lost_to_sharing(trace, survey, i);
		most = lost[i] > lost[most] ? i : most;
	}
	const struct node_survey *worst = &survey->nodes[most];
	struct gain gain = {0};
	bool matters = time > (double)spent_running(survey->spent) / NEGLIGIBLE_SHARE;
	int result = matters && !team_lacks_cores(worst) ? predict_gain(trace, "cores=own", &gain) : 0;
	if (matters) {
		fact_begin(sink, "shared-cores");
		fact_seconds(sink, "gain", (double)gain.time);
		fact_seconds(sink, "time", time);
		nodes_slot(trace, lost, sink);
		fact_integer(sink, "threads", team_lacks_cores(worst) ? worst->team_size : 0);
		fact_integer(sink, "cores", team_lacks_cores(worst) ? worst->team_cores : worst->crowding.cores);
		fact_integer(sink, "host-cores", worst->cores);
		fact_end(sink);
	}
	free(lost);
	return result;
}

int thread_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct costs *spending = spending_of(trace), *causes = spending ? causes_of(trace) : NULL;
	if (!causes)
		return -1;
	struct loss_sum sums[LOSSES];
	for (enum thread_loss loss = 0; loss < LOSSES; loss++)
		sums[loss] =
			(struct loss_sum){0, MAP_OF(struct loss_site), allocate(trace->node_count + 1, sizeof(double))};
	COSTS_EACH (spending, row)
		if (loss_of_spending(row) != LOSSES)
			add_loss(trace, &sums[loss_of_spending(row)], row);
	COSTS_EACH (causes, row)
		add_cause(trace, sums, row);
	for (size_t i = 0; i < trace->node_count; i++) {
		double *parked = &sums[LOSS_PARKED].by_node[i];
		sums[LOSS_PARKED].time += *parked =
			survey->nodes[i].crowding.cores == 1 ? 0 : LESSER(*parked, (double)survey->nodes[i].parked);
	}
	for (enum thread_loss loss = 0; loss < LOSSES; loss++) {
		loss_fact(trace, survey, loss, &sums[loss], sink);
		map_free(&sums[loss].sites);
		free(sums[loss].by_node);
	}
	team_fact(trace, survey, sink);
	new_threads_fact(survey, sink);
	return shared_cores_fact(trace, survey, sink);
}
