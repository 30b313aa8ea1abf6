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

static int vary(const struct graph *graph, const struct model *model, enum parameter parameter,
		struct sensitivity *result)
{
	bool assumed = result->assumed[parameter];
	for (int step = 0; step < SENSITIVITY_STEPS; step++) {
		struct sensitivity_point *point = &result->points[parameter][step];
		*point = (struct sensitivity_point){.factor = factors[step], .span = result->span};
		struct settings settings = settings_at(graph->partition.trace, model, parameter, assumed, point);
		struct timing timing;
		if (point->factor == 1 && !assumed)
			continue;
		if (retime_costs(graph, model, &settings, false, &timing) < 0)
			return -1;
		point->span = timing.end - timing.start;
	}
	return 0;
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
	for (enum parameter parameter = 0; parameter < PARAMETERS; parameter++)
		if (vary(graph_of(causal), model, parameter, result) < 0) {
			free(result);
			return NULL;
		}
	return result;
}

REMEMBERED(const struct sensitivity, sensitivity_of, find_sensitivity, free)
