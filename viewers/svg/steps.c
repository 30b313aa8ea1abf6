/* view/steps.svg: each step's time by use, and below it its slowest node. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/wording.h"
#include "filters/replay/step_tables.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"

enum {
	COLUMNS_MAX = PLOT_WIDTH / 2,
	TOP = PLOT_TOP + LINE_HEIGHT,
	BARS_HEIGHT = 250,
	STRIP_TOP = TOP + BARS_HEIGHT + 24,
	STRIP_HEIGHT = 84,
	LEGEND_TOP = STRIP_TOP + STRIP_HEIGHT + AXIS_HEIGHT,
	HEIGHT = LEGEND_TOP + LINE_HEIGHT + 12,
	USES_SHOWN = 4,
};

static const struct {
	enum state state;
	const char *label;
} uses[USES_SHOWN] = {{STATE_COMPUTING, "computing"},
		      {STATE_IO, "I/O"},
		      {STATE_SENDING, "communicating"},
		      {STATE_WAITING, "waiting"}};

/* One step, or several in a row. */
struct step_column {
	double steps, times[USES_SHOWN];
	double longest;
	double lead; /* of the slowest node over the mean, in the step where that is most; 0 if all are even */
	int32_t slowest;
};

struct step_chart {
	const struct phases *phases;
	struct step_column columns[COLUMNS_MAX];
	uint64_t count, per_column;
	double totals[USES_SHOWN], highest;
};

static void add_step(void *context, uint64_t step, const struct step_sums *sums, double waiting)
{
	struct step_chart *chart = context;
	struct step_column *column = &chart->columns[(step - 1) / chart->per_column];
	double work = sums->computing + sums->io, in_calls = fmax(sums->time - work, 0);
	double times[USES_SHOWN] = {sums->computing, sums->io, fmax(in_calls - waiting, 0), fmin(waiting, in_calls)};
	for (size_t i = 0; i < USES_SHOWN; i++) {
		column->times[i] += times[i];
		chart->totals[i] += times[i];
	}
	column->steps++;
	column->longest = fmax(column->longest, sums->time);
	chart->highest = fmax(chart->highest, sums->time);
	if (step_is_uneven(sums) && (double)sums->most - work > column->lead) {
		column->lead = (double)sums->most - work;
		column->slowest = sums->slowest;
	}
}

static double x_after(const struct step_chart *chart, uint64_t steps)
{
	return PLOT_LEFT + PLOT_WIDTH * (double)LESSER(steps, chart->count) / (double)chart->count;
}

static void draw_column(struct sink *sink, const struct step_chart *chart, size_t i)
{
	const struct step_column *column = &chart->columns[i];
	const struct trace *trace = chart->phases->steps->trace;
	double x = x_after(chart, i * chart->per_column), width = x_after(chart, (i + 1) * chart->per_column) - x;
	double y = TOP + BARS_HEIGHT, scale = BARS_HEIGHT / chart->highest;
	width -= width > 6;
	if (chart->per_column > 1)
		svg_rect(sink, (struct box){x, y - column->longest * scale, width, column->longest * scale}, RULE_INK);
	for (size_t use = 0; use < USES_SHOWN; use++) {
		double height = column->times[use] / column->steps * scale;
		y -= height;
		if (height >= 0.05)
			svg_rect(sink, (struct box){x, y, width, height}, state_looks[uses[use].state].colour);
	}
	double row = (double)STRIP_HEIGHT / (double)trace->node_count;
	if (column->lead > 0) {
		double place = (double)(trace_node(trace, column->slowest) - trace->nodes);
		svg_rect(sink, (struct box){x, STRIP_TOP + (place + 0.15) * row, width, fmax(0.7 * row, 2)}, INK);
	}
}

static void draw_phases(struct sink *sink, const struct step_chart *chart, const struct busiest *routines)
{
	const struct phases *phases = chart->phases;
	for (size_t i = phases->first + 1; i < phases->last; i++) {
		double x = x_after(chart, phases->of[i].first - 1), width = x_after(chart, phases->of[i].last) - x;
		struct phrase name = routines[i].routine ? phrase_of("phase %zu: %s", i, routines[i].routine->text)
							 : phrase_of("phase %zu", i);
		svg_line(sink, x, TOP - LINE_HEIGHT, x, STRIP_TOP + STRIP_HEIGHT, FAINT_INK);
		svg_text_within(sink, x + 5, TOP - 8, width - 8, "", name.text);
	}
}

static struct phrase node_name(const void *trace, size_t i)
{
	return phrase_of("%d", ((const struct trace *)trace)->nodes[i].number);
}

static void draw_legend(struct sink *sink, const struct step_chart *chart)
{
	struct legend_key keys[USES_SHOWN + 1];
	double all = 0;
	size_t count = 0;
	for (size_t i = 0; i < USES_SHOWN; i++)
		all += chart->totals[i];
	for (size_t i = 0; i < USES_SHOWN; i++)
		if (chart->totals[i] > 0)
			keys[count++] = (struct legend_key){
				phrase_of("%s %s", uses[i].label, phrase_share(chart->totals[i] / all).text),
				state_looks[uses[i].state].colour, NULL};
	if (chart->per_column > 1)
		keys[count++] = (struct legend_key){
			phrase_of("the longest of a bar's %s", phrase_count((int64_t)chart->per_column, "step").text),
			RULE_INK, NULL};
	svg_legend(sink, LEGEND_TOP, keys, count);
}

static void draw_chart(struct sink *sink, struct step_chart *chart, const struct busiest *routines)
{
	const struct steps *steps = chart->phases->steps;
	struct box bars = {PLOT_LEFT, TOP, PLOT_WIDTH, BARS_HEIGHT};
	struct box strip = {PLOT_LEFT, STRIP_TOP, PLOT_WIDTH, STRIP_HEIGHT};
	double low = (double)steps->skipped + 0.5, high = low + (double)steps->count;
	chart->highest = fmax(1.04 * chart->highest, 1);
	axis_time(sink, bars, LEFT, 0, chart->highest, "time of a step");
	axis_names(sink, strip, LEFT, steps->trace->node_count, node_name, steps->trace,
		   worded(steps->trace, "slowest node"));
	axis_linear(sink, strip, BELOW, low, high, plain_ticks(low, high, 10, 1), "step");
	for (size_t i = 0; i * chart->per_column < chart->count; i++)
		draw_column(sink, chart, i);
	draw_phases(sink, chart, routines);
	draw_legend(sink, chart);
}

int steps_svg(struct trace *trace, struct sink *sink)
{
	const struct phases *phases = phases_of(trace);
	struct busiest routines[PHASES_MAX];
	if (!phases || phase_routines(phases, routines) < 0)
		return -1;
	struct step_chart *chart = allocate(1, sizeof *chart);
	chart->phases = phases;
	chart->count = phases->steps->count;
	chart->per_column = (chart->count + COLUMNS_MAX - 1) / COLUMNS_MAX;
	int result = steps_each(phases->steps, add_step, chart);
	svg_begin_run(sink, HEIGHT, trace, "Steps", phrase_count((int64_t)chart->count, "step").text);
	if (!chart->count)
		svg_nothing(sink, (struct box){PLOT_LEFT, TOP, PLOT_WIDTH, BARS_HEIGHT},
			    worded(trace, "the run has no loop of calls that its nodes go through together"));
	else if (result == 0)
		draw_chart(sink, chart, routines);
	svg_end(sink);
	free(chart);
	return result;
}
