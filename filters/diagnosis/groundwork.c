#include "filters/diagnosis/groundwork.h"

#include "filters/diagnosis/file_facts.h"
#include "filters/diagnosis/survey.h"
#include "filters/model/phases.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/handles.h"

/* The rules will hardly ask for an ideal network's gain alone if messages take less than the first share of the run, or
 * collectives more than the second of that, or the waits more than the first again. */
enum { RUN_SHARE = 20, COLLECTIVES_SHARE = 10 };

static bool find_causes(const struct groundwork *work)
{
	return causes_of(work->trace);
}

static bool do_job(const struct groundwork *work)
{
	return !work->job || work->job(work->context) == 0;
}

static bool find_phases(const struct groundwork *work)
{
	return phases_of(work->trace);
}

static bool survey_events(const struct groundwork *work)
{
	return survey_begin(work->trace) == 0;
}

static bool count_handles(const struct groundwork *work)
{
	return trace_fact(work->trace, "window") || trace_fact(work->trace, "summary") || handle_sites_of(work->trace);
}

static bool list_files(const struct groundwork *work)
{
	return file_uses_of(work->trace);
}

static bool only_messages_cost(const struct costs *spending)
{
	int64_t spent[USES] = {0};
	double collectives = 0;
	COSTS_EACH (spending, row) {
		spent[row->key.use] = capped_sum(spent[row->key.use], row->time);
		if (row->key.use == USE_TRANSFER && call_type(row->key.code.name).class == CALL_COLLECTIVE)
			collectives += (double)row->time;
	}
	double messages = (double)spent[USE_TRANSFER] - collectives;
	double much = (double)spent_running(spent) / RUN_SHARE;
	return messages > much && collectives < messages / COLLECTIVES_SHARE && (double)spent_waiting(spent) < much;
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
	if (spending && coverage->messages && only_messages_cost(spending))
		predict_gain(trace, "net=ideal", &(struct gain){0});
	return spending;
}

static bool replay(const struct groundwork *work)
{
	return work->efficiency ? efficiency_of(work->trace) != NULL : foresee_gains(work->trace);
}

static bool lay_samples(const struct groundwork *work)
{
	return sampled_works_of(work->trace);
}

/* The first is the longest, and makes the graph. The next need only the events, and the last two need the graph.
 * Finding the causes takes the most memory, so the rows of the samples come after it. */
static bool (*const passes[GROUNDWORK_PASSES])(const struct groundwork *) = {
	find_causes, do_job, find_phases, survey_events, count_handles, list_files, replay, lay_samples};

/* The graph's threads wait for each other in rounds, so a pass that took a core from one would hold up all. */
int groundwork_begin(const struct groundwork *work)
{
	bool takes_all = graph_threads(work->trace) > 1 && graph_threads(work->trace) == passes_at_once(work->trace);
	return !takes_all || coverage_of(work->trace) ? 0 : -1;
}

int groundwork_pass(const struct groundwork *work, size_t number)
{
	return passes[number](work) ? 0 : -1;
}
