#include "filters/compare/scaling.h"

#include <math.h>

#include "filters/model/gaps.h"
#include "filters/replay/predict/predict.h"

void scaling_runs(const struct place *place, struct buffer *runs)
{
	for (size_t i = 0; i < place->trace_count; i++) {
		const struct trace *trace = place->traces[i].trace;
		if (trace->node_count == 0)
			continue;
		struct scaling_run *run = BUFFER_PUSH(runs, struct scaling_run);
		for (; run > BUFFER_ITEMS(runs, struct scaling_run) && run[-1].nodes > (int64_t)trace->node_count;
		     run--)
			run[0] = run[-1];
		*run = (struct scaling_run){.name = place->traces[i].name,
					    .trace = place->traces[i].trace,
					    .nodes = trace->node_count,
					    .span = trace->end - trace->start};
	}
	const struct scaling_run *smallest = BUFFER_ITEMS(runs, struct scaling_run);
	double base = 0, repeats = 0;
	BUFFER_EACH (runs, struct scaling_run, run)
		if (run->nodes == smallest->nodes)
			base += (run->span - base) / ++repeats;
	BUFFER_EACH (runs, struct scaling_run, run) {
		run->speedup = run->span ? base / run->span : NAN;
		run->efficiency = run->speedup * smallest->nodes / run->nodes;
	}
}

size_t scaling_points(const struct buffer *runs, const double *values, struct law_point *points)
{
	size_t count = 0, repeats = 0;
	BUFFER_EACH (runs, struct scaling_run, run) {
		if (count == 0 || points[count - 1].nodes != run->nodes) {
			points[count++] = (struct law_point){.nodes = run->nodes};
			repeats = 0;
		}
		double value = values ? *values++ : (double)run->span / SECOND;
		points[count - 1].time += (value - points[count - 1].time) / ++repeats;
	}
	return count;
}

/* The computing of all threads together, or NaN with a fault. It is unknown, and 0, for a trace with gaps. */
static double useful_time(const struct scaling_run *run)
{
	if (has_gaps(run->trace))
		return 0;
	const struct efficiency *efficiency = efficiency_of((struct trace *)run->trace);
	return efficiency ? (double)efficiency->mean_computing * efficiency->threads : NAN;
}

int scaling_table(const struct place *place, struct table *table)
{
	struct buffer runs = {0};
	scaling_runs(place, &runs);
	double base = 0, repeats = 0;
	BUFFER_EACH (&runs, struct scaling_run, run) {
		if (isnan(useful_time(run))) {
			buffer_free(&runs);
			return -1;
		}
		if (run->nodes == BUFFER_ITEMS(&runs, struct scaling_run)->nodes)
			base += has_gaps(run->trace) ? NAN : (useful_time(run) - base) / ++repeats;
	}
	table_begin(table, TABLE_ALIGNED, "nodes span speedup efficiency trace computation");
	BUFFER_EACH (&runs, struct scaling_run, run) {
		table_integer(table, run->nodes);
		table_seconds(table, run->span);
		table_real(table, run->speedup, 3);
		table_real(table, run->efficiency, 3);
		table_text(table, run->name);
		table_real(table, useful_time(run) ? base / useful_time(run) : NAN, 3);
	}
	buffer_free(&runs);
	return 0;
}
