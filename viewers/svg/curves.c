/* The figures of curves: the run time against the machine's parameters, and against the number of nodes. */
#include <math.h>
#include <string.h>

#include "filters/compare/scaling.h"
#include "filters/replay/predict/predict.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"

enum { TOP = PLOT_TOP + 22, PLOT_HEIGHT = 260, LEGEND_TOP = TOP + PLOT_HEIGHT + AXIS_HEIGHT, INSET = 22 };

/* States own the colours, so curves are ink. */
#define CURVE_STYLE "stroke=\"" INK "\" stroke-width=\"2\" fill=\"none\""
#define GUIDE_STYLE "stroke=\"" FAINT_INK "\" stroke-width=\"1.2\" stroke-dasharray=\"5 4\" fill=\"none\""
#define CURVE_SYMBOL "<path d=\"M0 6h20\" " CURVE_STYLE "/><circle cx=\"10\" cy=\"6\" r=\"3.5\"/>"
#define GUIDE_SYMBOL "<path d=\"M0 6h20\" " GUIDE_STYLE "/>"

/* Across, the scale is logarithmic. Upwards it is so too, unless its `bottom` is 0. */
struct panel {
	struct box plot;
	double left, right, bottom, top;
	double latest_label; /* where the last label along the axis ends */
};

struct point {
	double x, y;
};

static struct box panel_box(int number, int count)
{
	double pitch = (double)(PLOT_LEFT + PLOT_WIDTH) / count;
	return (struct box){PLOT_LEFT + number * pitch, TOP, pitch - PLOT_LEFT, PLOT_HEIGHT};
}

static struct point locate(const struct panel *panel, double x, double y)
{
	double across = panel->right > panel->left ? log(x / panel->left) / log(panel->right / panel->left) : 0.5;
	double up = panel->bottom > 0 ? log(y / panel->bottom) / log(panel->top / panel->bottom) : y / panel->top;
	return (struct point){panel->plot.x + INSET + across * (panel->plot.width - 2 * INSET),
			      panel->plot.y + (1 - up) * panel->plot.height};
}

static void draw_guide(struct sink *sink, struct point from, struct point to)
{
	sink_print(sink, "<path d=\"M%.1f %.1fL%.1f %.1f\" " GUIDE_STYLE "/>\n", from.x, from.y, to.x, to.y);
}

/* Joins the point to the one before, if that is not zeroed, and names it on the axis if there is room. */
static void draw_point(struct sink *sink, struct panel *panel, struct point *latest, struct point point,
		       struct phrase label)
{
	if (latest->x > 0)
		sink_print(sink, "<path d=\"M%.1f %.1fL%.1f %.1f\" " CURVE_STYLE "/>\n", latest->x, latest->y, point.x,
			   point.y);
	sink_print(sink, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"/>\n", point.x, point.y);
	*latest = point;
	double half = CHARACTER_WIDTH * (double)strlen(label.text) / 2;
	if (point.x - half < panel->latest_label + 4)
		return;
	axis_tick(sink, panel->plot, BELOW, (point.x - panel->plot.x) / panel->plot.width, label.text);
	panel->latest_label = point.x + half;
}

static void draw_level(struct sink *sink, const struct panel *panel, double value, const char *label)
{
	double y = locate(panel, panel->left, value).y;
	svg_line(sink, panel->plot.x - 3, y, panel->plot.x + panel->plot.width, y, RULE_INK);
	axis_tick(sink, panel->plot, LEFT, (y - TOP) / PLOT_HEIGHT, label);
}

/* At 1, 2 and 5 times the powers of ten, or at fewer where the range is wide. */
static void draw_time_levels(struct sink *sink, const struct panel *panel)
{
	static const int multiples[] = {1, 2, 5};
	size_t used = panel->top > 2000 * panel->bottom ? 1 : COUNT(multiples);
	for (int power = 0; pow(10, power) <= panel->top; power++)
		for (size_t i = 0; i < used; i++) {
			double time = multiples[i] * pow(10, power);
			if (time >= panel->bottom && time <= panel->top)
				draw_level(sink, panel, time, human_time(time).text);
		}
}

static void draw_parameter(struct sink *sink, const struct sensitivity *all, enum parameter parameter, double shortest,
			   double longest)
{
	static const char *const titles[] = {"Latency", "Bandwidth", "CPU speed"};
	const struct sensitivity_point *points = all->points[parameter], *last = &points[SENSITIVITY_STEPS - 1];
	struct panel panel = {panel_box(parameter, PARAMETERS), points->factor, last->factor, .bottom = shortest / 1.6,
			      .top = longest * 1.6};
	double usual = points[SENSITIVITY_STEPS / 2].value;
	const char *basis = all->assumed[parameter] ? "assumed" : "fitted";
	struct phrase title = phrase_of("times the measured speed");
	if (parameter == PARAMETER_LATENCY)
		title = phrase_of("times the %s %s", basis, human_time(usual * SECOND).text);
	if (parameter == PARAMETER_BANDWIDTH)
		title = phrase_of("times the %s %s/s", basis, human_bytes(usual).text);
	svg_text(sink, panel.plot.x, TOP - 10, BOLD, titles[parameter]);
	draw_time_levels(sink, &panel);
	if (parameter == 0)
		axis_title(sink, panel.plot, LEFT, "run time");
	axis_title(sink, panel.plot, BELOW, title.text);
	double measured = (double)GREATER(1, all->span);
	draw_guide(sink, locate(&panel, panel.left, measured), locate(&panel, panel.right, measured));
	struct point latest = {0};
	for (const struct sensitivity_point *point = points; point <= last; point++)
		draw_point(sink, &panel, &latest, locate(&panel, point->factor, (double)GREATER(1, point->span)),
			   point->factor < 1 ? phrase_of("1/%.3g", 1 / point->factor) : phrase_of("%g", point->factor));
}

int sensitivity_svg(struct trace *trace, struct sink *sink)
{
	const struct sensitivity *all = sensitivity_of(trace);
	if (!all)
		return -1;
	int64_t longest = GREATER(1, all->span), shortest = longest;
	for (int parameter = 0; parameter < PARAMETERS; parameter++)
		for (int step = 0; step < SENSITIVITY_STEPS; step++) {
			int64_t span = GREATER(1, all->points[parameter][step].span);
			longest = GREATER(longest, span);
			shortest = LESSER(shortest, span);
		}
	struct legend_key keys[] = {
		{phrase_of("predicted by replay"), NULL, CURVE_SYMBOL},
		{phrase_of("measured, %s", human_time((double)all->span).text), NULL, GUIDE_SYMBOL}};
	svg_begin_run(sink, LEGEND_TOP + LINE_HEIGHT + 12, trace, "Sensitivity",
		      "one parameter changes at a time; a flat curve means that it does not matter");
	for (int parameter = 0; parameter < PARAMETERS; parameter++)
		draw_parameter(sink, all, parameter, (double)shortest, (double)longest);
	svg_legend(sink, LEGEND_TOP, keys, COUNT(keys));
	svg_end(sink);
	return 0;
}

static void draw_runs(struct sink *sink, struct panel *panel, const struct buffer *runs, bool efficiency)
{
	struct point latest = {0};
	axis_title(sink, panel->plot, BELOW, "nodes");
	BUFFER_EACH (runs, const struct scaling_run, run) {
		if (!(run->speedup > 0))
			continue;
		struct point before = latest;
		draw_point(sink, panel, &latest,
			   locate(panel, (double)run->nodes, efficiency ? 100 * run->efficiency : run->speedup),
			   phrase_of("%lld", (long long)run->nodes));
		if (latest.x - before.x > 5 * CHARACTER_WIDTH)
			svg_text(sink, latest.x, latest.y + 19, CENTRED " font-size=\"12\"",
				 efficiency ? phrase_share(run->efficiency).text
					    : phrase_of("%.3g", run->speedup).text);
	}
}

static void draw_speedup(struct sink *sink, struct panel panel, const struct buffer *runs)
{
	double ideal = panel.right / panel.left, least = 1, most = fmax(2, ideal);
	BUFFER_EACH (runs, const struct scaling_run, run) {
		least = run->speedup > 0 ? fmin(least, run->speedup) : least;
		most = fmax(most, run->speedup);
	}
	double octaves = log2(most / least);
	panel.bottom = least / exp2(0.12 * octaves);
	panel.top = most * exp2(0.04 * octaves);
	int step = (int)ceil(octaves / 8);
	for (int power = step * (int)ceil(log2(panel.bottom) / step); exp2(power) <= panel.top; power += step)
		draw_level(sink, &panel, exp2(power), phrase_of("%g", exp2(power)).text);
	svg_text(sink, panel.plot.x, TOP - 10, BOLD, "Speed-up");
	axis_title(sink, panel.plot, LEFT, "times as fast");
	draw_guide(sink, locate(&panel, panel.left, 1), locate(&panel, panel.right, ideal));
	draw_runs(sink, &panel, runs, false);
}

static void draw_efficiency(struct sink *sink, struct panel panel, const struct buffer *runs)
{
	panel.top = 105;
	BUFFER_EACH (runs, const struct scaling_run, run)
		panel.top = fmax(panel.top, 105 * run->efficiency);
	svg_text(sink, panel.plot.x, TOP - 10, BOLD, "Efficiency");
	axis_linear(sink, panel.plot, LEFT, 0, panel.top, plain_ticks(0, panel.top, 6, 1), "% of the ideal speed-up");
	draw_guide(sink, locate(&panel, panel.left, 100), locate(&panel, panel.right, 100));
	draw_runs(sink, &panel, runs, true);
}

int scaling_svg(const struct place *place, struct sink *sink)
{
	struct buffer runs = {0};
	scaling_runs(place, &runs);
	size_t count = BUFFER_COUNT(&runs, struct scaling_run);
	const struct scaling_run *first = BUFFER_ITEMS(&runs, struct scaling_run);
	struct phrase remark = phrase_count((int64_t)count, "run");
	if (count)
		remark = phrase_of("%s, against %s on %s", remark.text, human_time((double)first->span).text,
				   phrase_count(first->nodes, "node").text);
	svg_begin(sink, LEGEND_TOP + LINE_HEIGHT + 12, "Scaling", remark.text);
	if (count && first->nodes < first[count - 1].nodes) {
		struct legend_key keys[] = {{phrase_of("measured"), NULL, CURVE_SYMBOL},
					    {phrase_of("ideal, for a problem of fixed size"), NULL, GUIDE_SYMBOL}};
		struct panel panel = {panel_box(0, 2), (double)first->nodes, .right = (double)first[count - 1].nodes};
		draw_speedup(sink, panel, &runs);
		panel.plot = panel_box(1, 2);
		draw_efficiency(sink, panel, &runs);
		svg_legend(sink, LEGEND_TOP, keys, COUNT(keys));
	} else {
		svg_nothing(sink, panel_box(0, 1), "scaling takes runs on at least two numbers of nodes");
	}
	svg_end(sink);
	buffer_free(&runs);
	return 0;
}
