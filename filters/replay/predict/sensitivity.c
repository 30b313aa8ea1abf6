#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/predict/derive.h"

/* Where the trace does not tell: nanoseconds, and nanoseconds a byte. */
#define USUAL_LATENCY 1000.0
#define USUAL_PER_BYTE 0.1

const char *const parameter_names[PARAMETERS] = {"latency", "bandwidth", "cpu"};

static const double factors[SENSITIVITY_STEPS] = {1.0 / 16, 1.0 / 4, 1.0 / 2, 1, 2, 4, 16};

/* Sets the point's value too. */
static struct settings settings_at(struct trace *trace, const struct model *model, enum parameter parameter,
				   bool assumed, struct sensitivity_point *point)
{
	struct settings settings = {0};
	if (parameter == PARAMETER_LATENCY) {
		settings.latency = (struct setting){true, (assumed ? USUAL_LATENCY : model->latency) * point->factor};
		point->value = settings.latency.value / SECOND;
	} else if (parameter == PARAMETER_BANDWIDTH) {
		settings.per_byte = (struct setting){true, (assumed ? USUAL_PER_BYTE : link_per_byte(trace, model)) /
								   point->factor};
		point->value = SECOND / settings.per_byte.value;
	} else {
		settings.speedups[settings.speedup_count++] =
			(struct speedup){NONE, NULL, .factor = point->value = point->factor};
	}
	return settings;
}

static bool is_as_measured(const struct sensitivity *result, enum parameter parameter, int step)
{
	return factors[step] == 1 && !result->assumed[parameter];
}

static int vary(const struct graph *graph, const struct model *model, struct sensitivity *result)
{
	struct timing *timings = allocate(PARAMETERS * SENSITIVITY_STEPS, sizeof *timings);
	struct sensitivity_point *replayed[PARAMETERS * SENSITIVITY_STEPS];
	size_t count = 0;
	for (enum parameter parameter = 0; parameter < PARAMETERS; parameter++)
		for (int step = 0; step < SENSITIVITY_STEPS; step++) {
			struct sensitivity_point *point = replayed[count] = &result->points[parameter][step];
			*point = (struct sensitivity_point){.factor = factors[step], .span = result->span};
			timings[count].settings = settings_at(graph->partition.trace, model, parameter,
							      result->assumed[parameter], point);
			count += !is_as_measured(result, parameter, step);
		}
	int retimed = retime_costs(graph, model, timings, count, NULL);
	for (size_t i = 0; i < count; i++)
		replayed[i]->span = timings[i].end - timings[i].start;
	free(timings);
	return retimed;
}

static void *find_sensitivity(struct trace *trace)
{
	const struct model *model = model_of(trace);
	if (!model)
		return NULL;
	struct trace *causal = causal_trace_of(trace);
	struct sensitivity *result = allocate(1, sizeof *result);
	result->span = causal->end - causal->start;
	result->assumed[PARAMETER_LATENCY] = model->latency < 1;
	result->assumed[PARAMETER_BANDWIDTH] = !model->knows_bandwidth;
	if (vary(graph_of(causal), model, result) == 0)
		return result;
	free(result);
	return NULL;
}

REMEMBERED(const struct sensitivity, sensitivity_of, find_sensitivity, free)
