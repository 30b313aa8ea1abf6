/* Who sends to whom: bytes and messages, as two heat maps. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/wording.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"
#include "viewers/data/pictures.h"
#include "viewers/data/roster.h"
#include "viewers/svg/axis.h"

enum { GROUPS_MAX = 128, SIDE = 384, TOP = PLOT_TOP + 18, LABELLED_MAX = 8, GRIDDED_MAX = 32, LOG_RATIO = 50 };

struct heat {
	const char *title;
	struct phrase (*say)(double);
	double *amounts; /* groups by groups */
	double least, most, sum;
};

struct matrix {
	const struct map *roster;
	size_t per_group, groups;
	struct heat bytes, messages;
};

static struct phrase say_count(double count)
{
	return human_count(llround(count));
}

static struct phrase name_node(const void *roster, size_t place)
{
	return phrase_of("%d", (int)BUFFER_ITEMS(&((const struct map *)roster)->items, int64_t)[place]);
}

static void find_range(struct heat *heat, size_t count)
{
	for (const double *amount = heat->amounts; amount < heat->amounts + count; amount++) {
		if (*amount > 0 && (heat->least == 0 || *amount < heat->least))
			heat->least = *amount;
		heat->most = GREATER(heat->most, *amount);
		heat->sum += *amount;
	}
}

static bool is_logarithmic(const struct heat *heat)
{
	return heat->most > LOG_RATIO * heat->least;
}

static int shade_of(const struct heat *heat, double amount)
{
	double fraction =
		is_logarithmic(heat) ? log(amount / heat->least) / log(heat->most / heat->least) : amount / heat->most;
	return (int)fmin(SHADES - 1, fraction * SHADES);
}

static void draw_scale(struct sink *sink, const struct heat *heat, struct box plot)
{
	struct box bar = {plot.x + plot.width / 6, plot.y + plot.height + AXIS_HEIGHT + 6, plot.width * 2 / 3, 10};
	double width = bar.width / SHADES;
	for (int shade = 0; shade < SHADES; shade++)
		svg_rect(sink, (struct box){bar.x + shade * width, bar.y, width, bar.height}, traffic_shades[shade]);
	bool logarithmic = is_logarithmic(heat);
	svg_text(sink, bar.x, bar.y + 26, CENTRED FAINT, heat->say(logarithmic ? heat->least : 0).text);
	svg_text(sink, bar.x + bar.width / 2, bar.y + 26, CENTRED FAINT, logarithmic ? "log scale" : "");
	svg_text(sink, bar.x + bar.width, bar.y + 26, CENTRED FAINT, heat->say(heat->most).text);
}

static void draw_cells(struct sink *sink, const struct matrix *matrix, const struct heat *heat, struct box plot)
{
	size_t groups = matrix->groups;
	double side = plot.width * (double)matrix->per_group / (double)matrix->roster->count;
	double gap = groups <= GRIDDED_MAX ? 1 / side : 0;
	sink_print(sink, "<svg x=\"%g\" y=\"%g\" width=\"%d\" height=\"%d\"><g transform=\"scale(%g)\"%s>\n", plot.x,
		   plot.y, SIDE, SIDE, side, gap > 0 ? "" : " shape-rendering=\"crispEdges\"");
	for (int shade = 0; shade < SHADES; shade++) {
		sink_print(sink, "<path fill=\"%s\" d=\"M0 0", traffic_shades[shade]);
		for (size_t i = 0; i < groups * groups; i++)
			if (heat->amounts[i] > 0 && shade_of(heat, heat->amounts[i]) == shade)
				sink_print(sink, "M%zu %zuh%.3gv%.3gh-%.3gz", i % groups, i / groups, 1 - gap, 1 - gap,
					   1 - gap);
		sink_text(sink, "\"/>\n");
	}
	sink_print(sink, "</g></svg>\n<g font-size=\"%d\">\n", side > 60 ? 13 : 11);
	for (size_t i = 0; groups <= LABELLED_MAX && i < groups * groups; i++) {
		size_t row = i / groups, column = i % groups;
		if (heat->amounts[i] > 0)
			svg_text(sink, plot.x + ((double)column + 0.5) * side, plot.y + ((double)row + 0.5) * side + 4,
				 shade_of(heat, heat->amounts[i]) < SHADES / 2 ? CENTRED : CENTRED " fill=\"#fff\"",
				 heat->say(heat->amounts[i]).text);
	}
	sink_text(sink, "</g>\n");
}

static void draw_heat(struct sink *sink, const struct matrix *matrix, const struct heat *heat, double x)
{
	struct box plot = {x, TOP, SIDE, SIDE};
	svg_text(sink, x, TOP - 9, BOLD, phrase_of("%s: %s in all", heat->title, heat->say(heat->sum).text).text);
	svg_nothing(sink, plot, heat->sum > 0 ? "" : matrix->messages.sum > 0 ? "all are empty" : "no messages");
	if (heat->sum > 0) {
		draw_cells(sink, matrix, heat, plot);
		draw_scale(sink, heat, plot);
	}
	axis_names(sink, plot, LEFT, matrix->roster->count, name_node, matrix->roster, "sender");
	axis_names(sink, plot, BELOW, matrix->roster->count, name_node, matrix->roster, "receiver");
}

static int add_up(struct matrix *matrix, struct trace *trace)
{
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan));) {
		if (send->peer == NONE)
			continue;
		size_t cell = roster_place(matrix->roster, send->node) / matrix->per_group * matrix->groups +
			      roster_place(matrix->roster, send->peer) / matrix->per_group;
		matrix->bytes.amounts[cell] += (double)GREATER(0, send->bytes);
		matrix->messages.amounts[cell] += (double)event_repeat(send);
	}
	find_range(&matrix->bytes, matrix->groups * matrix->groups);
	find_range(&matrix->messages, matrix->groups * matrix->groups);
	return scan_close(scan);
}

int matrix_svg(struct trace *trace, struct sink *sink)
{
	struct matrix matrix = {.roster = roster_of(trace),
				.bytes = {.title = "Bytes", .say = human_bytes},
				.messages = {.title = "Messages", .say = say_count}};
	if (!matrix.roster)
		return -1;
	matrix.per_group = group_size(matrix.roster->count, GROUPS_MAX);
	matrix.groups = group_count(matrix.roster->count, matrix.per_group);
	matrix.bytes.amounts = allocate(matrix.groups * matrix.groups, sizeof(double));
	matrix.messages.amounts = allocate(matrix.groups * matrix.groups, sizeof(double));
	int result = add_up(&matrix, trace);
	if (result == 0) {
		struct phrase grouping =
			phrase_of(worded(trace, "a cell sums %zu by %zu nodes"), matrix.per_group, matrix.per_group);
		svg_begin_run(sink, TOP + SIDE + AXIS_HEIGHT + 46, trace, "Communication matrix",
			      matrix.per_group > 1 ? grouping.text : NULL);
		draw_heat(sink, &matrix, &matrix.bytes, PLOT_LEFT);
		draw_heat(sink, &matrix, &matrix.messages, PLOT_LEFT + PLOT_WIDTH - SIDE);
		svg_end(sink);
	}
	free(matrix.bytes.amounts);
	free(matrix.messages.amounts);
	return result;
}
