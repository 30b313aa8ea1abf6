#include "filters/diagnosis/groundwork.h"

#include "filters/diagnosis/file_facts.h"
#include "filters/diagnosis/survey.h"
#include "filters/model/phases.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/handles.h"

enum { TRANSFER_SHARE = 20 }; /* of the run: with less, the rules will hardly ask what an ideal network gains */

static bool moves_much(const struct costs *spending)
{
	int64_t spent[USES] = {0};
	COSTS_EACH (spending, row)
		spent[row->key.use] = capped_sum(spent[row->key.use], row->time);
	return spent[USE_TRANSFER] > spent_running(spent) / TRANSFER_SHARE;
}

/* The gains come last, on one core. So another core begins with what they will probably need, unless that takes a new
 * graph. A gain that cannot be had says so when it is asked for. */
static bool foresee_gains(struct trace *trace)
{
	if (passes_at_once(trace) == 1 || store_has(trace, RESULT_COVERAGE))
		return true;
	const struct coverage *coverage = coverage_of(trace);
	if (!coverage || coverage->backward)
		return coverage;
	const struct costs *spending = model_of(trace) ? spending_of(trace) : NULL;
	if (spending && coverage->messages && moves_much(spending))
		predict_gain(trace, "net=ideal", &(struct gain){0});
	return spending;
}

static bool find_phases(struct trace *trace)
{
	return phases_of(trace);
}

static bool survey_events(struct trace *trace)
{
	return survey_begin(trace) == 0;
}

static bool count_handles(struct trace *trace)
{
	return trace_fact(trace, "window") || trace_fact(trace, "summary") || handle_sites_of(trace);
}

static bool list_files(struct trace *trace)
{
	return file_uses_of(trace);
}

static bool lay_samples(struct trace *trace)
{
	return sampled_works_of(trace);
}

static bool find_causes(struct trace *trace)
{
	return causes_of(trace);
}

/* The first is the longest, and makes the graph. The next need only the events, and the last two need the graph.
 * Finding the causes takes the most memory, so the rows of the samples come after it. */
static bool (*const passes[GROUNDWORK_PASSES])(struct trace *) = {
	find_causes, find_phases, survey_events, count_handles, list_files, foresee_gains, lay_samples};

/* The graph's threads wait for each other in rounds, so a pass that took a core from one would hold up all. */
int groundwork_begin(struct trace *trace)
{
	return graph_threads(trace) < passes_at_once(trace) || coverage_of(trace) ? 0 : -1;
}

int groundwork_pass(struct trace *trace, size_t number)
{
	return passes[number](trace) ? 0 : -1;
}
