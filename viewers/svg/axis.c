#include "viewers/svg/axis.h"

#include <string.h>

#include "filters/model/wording.h"

void axis_title(struct sink *sink, struct box plot, enum side side, const char *title)
{
	double bottom = plot.y + plot.height;
	if (side == BELOW) {
		svg_line(sink, plot.x, bottom + 0.5, plot.x + plot.width, bottom + 0.5, FAINT_INK);
		svg_text(sink, plot.x + plot.width / 2, bottom + 38, CENTRED, title);
		return;
	}
	sink_print(sink, "<g transform=\"translate(%.1f %.1f) rotate(-90)\">", plot.x - 54, plot.y + plot.height / 2);
	svg_text(sink, 0, 0, CENTRED, title);
	sink_text(sink, "</g>\n");
}

void axis_tick(struct sink *sink, struct box plot, enum side side, double fraction, const char *label)
{
	double x = plot.x + fraction * plot.width, y = plot.y + fraction * plot.height, bottom = plot.y + plot.height;
	if (side == BELOW) {
		svg_line(sink, x, bottom, x, bottom + 5, FAINT_INK);
		svg_text(sink, x, bottom + 19, CENTRED FAINT, label);
	} else {
		svg_text(sink, plot.x - 7, y + 4.5, FLUSH_RIGHT FAINT, label);
	}
}

void axis_linear(struct sink *sink, struct box plot, enum side side, double low, double high, struct ticks ticks,
		 const char *title)
{
	for (size_t i = 0; i < ticks.count; i++) {
		double fraction = high > low ? (tick_value(&ticks, i) - low) / (high - low) : 0;
		double y = plot.y + (1 - fraction) * plot.height;
		if (side == LEFT)
			svg_line(sink, plot.x - 3, y, plot.x + plot.width, y, RULE_INK);
		axis_tick(sink, plot, side, side == LEFT ? 1 - fraction : fraction, tick_label(&ticks, i).text);
	}
	axis_title(sink, plot, side, ticks.unit_name ? phrase_of("%s (%s)", title, ticks.unit_name).text : title);
}

void axis_time(struct sink *sink, struct box plot, enum side side, double low, double high, const char *title)
{
	double room = (side == BELOW ? plot.width : plot.height * 1.2) / CHARACTER_WIDTH;
	struct ticks ticks = time_ticks(low, high, room);
	if (strcmp(ticks.unit_name, "us") == 0)
		ticks.unit_name = "\u00b5s";
	axis_linear(sink, plot, side, low, high, ticks, title);
}

/* Places are `places` equal parts of the side, of which the things fill the first `count`. */
static void name_some(struct sink *sink, struct box plot, enum side side, size_t count, size_t places,
		      struct phrase (*name)(const void *, size_t), const void *context)
{
	if (!count)
		return;
	double label = side == LEFT ? 15 : CHARACTER_WIDTH * (double)strlen(name(context, count - 1).text) + 14;
	size_t most = (size_t)((side == LEFT ? plot.height : plot.width) / label);
	size_t step = group_size(places, GREATER(1, places > most ? most / 2 : most));
	for (size_t i = 0; i < count; i += step)
		axis_tick(sink, plot, side, ((double)i + 0.5) / (double)places, name(context, i).text);
}

void axis_names(struct sink *sink, struct box plot, enum side side, size_t count,
		struct phrase (*name)(const void *context, size_t i), const void *context, const char *title)
{
	name_some(sink, plot, side, count, count, name, context);
	axis_title(sink, plot, side, title);
}

static struct phrase name_track(const void *trace, size_t track)
{
	return track_name(trace, track);
}

void axis_tracks(struct sink *sink, struct box plot, enum side side, const struct trace *trace, size_t per_row)
{
	size_t tracks = trace->track_count;
	name_some(sink, plot, side, tracks, group_count(tracks, per_row) * per_row, name_track, trace);
	axis_title(sink, plot, side, tracks > trace->node_count ? worded(trace, "node.thread") : worded(trace, "node"));
}
