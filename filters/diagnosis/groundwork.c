#include "filters/diagnosis/groundwork.h"

#include "filters/diagnosis/file_facts.h"
#include "filters/diagnosis/survey.h"
#include "filters/model/phases.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/handles.h"

static bool replay(struct trace *trace)
{
	return efficiency_of(trace);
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
static bool (*const passes[GROUNDWORK_PASSES])(struct trace *) = {replay,     find_phases, survey_events, count_handles,
								  list_files, find_causes, lay_samples};

int groundwork_pass(struct trace *trace, size_t number)
{
	return passes[number](trace) ? 0 : -1;
}
