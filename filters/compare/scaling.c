#include "filters/compare/scaling.h"

#include <math.h>

#include "monitor/trace/trace.h"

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

int scaling_table(const struct place *place, struct table *table)
{
	struct buffer runs = {0};
	scaling_runs(place, &runs);
	table_begin(table, TABLE_ALIGNED, "nodes span speedup efficiency trace");
	BUFFER_EACH (&runs, struct scaling_run, run) {
		table_integer(table, run->nodes);
		table_seconds(table, run->span);
		table_real(table, run->speedup, 3);
		table_real(table, run->efficiency, 3);
		table_text(table, run->name);
	}
	buffer_free(&runs);
	return 0;
}
