/* view/memory.svg: each node's resident size over time. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/footprints.h"
#include "filters/model/wording.h"
#include "monitor/trace/event/attrs.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"

enum { PLOT_HEIGHT = 300, LEGEND_TOP = PLOT_TOP + PLOT_HEIGHT + AXIS_HEIGHT, CURVES_MAX = 64, POINT_PITCH = 3 };

#define LARGEST_STYLE "stroke=\"" INK "\" stroke-width=\"2\" fill=\"none\""
#define OTHER_STYLE "stroke=\"#9aa1ab\" stroke-width=\"1.2\" fill=\"none\""
#define LIMIT_STYLE "stroke=\"" FAINT_INK "\" stroke-width=\"1.2\" stroke-dasharray=\"5 4\""
#define SYMBOL(style) "<path d=\"M0 6h20\" " style "/>"

static const struct box plot = {PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT};

static double x_of(const struct trace *trace, int64_t time)
{
	return plot.x + plot.width * (double)(time - trace->start) / (double)GREATER(trace->end - trace->start, 1);
}

static double y_of(double bytes, double top)
{
	return plot.y + plot.height * (1 - fmax(bytes, 0) / top);
}

/* Readings that lie close together give one point, with the highest of them. */
static int draw_curve(struct trace *trace, const struct node *node, double top, const char *style, struct sink *sink)
{
	struct scan *scan = scan_open(trace, (struct selection){node, KIND_BIT(KIND_COUNT), .quiet = true});
	double drawn = 0, highest = 0, latest = 0;
	sink_text(sink, "<path d=\"");
	for (const struct event *line; (line = scan_next(scan));) {
		if (!is_memory_reading(line))
			continue;
		latest = (double)attrs_number(line, ATTR_VALUE, 0);
		highest = fmax(highest, latest);
		if (x_of(trace, line->time) < drawn + POINT_PITCH)
			continue;
		sink_print(sink, drawn ? "H%.1fV%.1f" : "M%.1f %.1f", x_of(trace, line->time), y_of(highest, top));
		if (latest < highest)
			sink_print(sink, "V%.1f", y_of(latest, top));
		drawn = x_of(trace, line->time);
		highest = latest;
	}
	sink_print(sink, "V%.1fV%.1fH%.1f\" %s/>\n", y_of(highest, top), y_of(latest, top), x_of(trace, node->end),
		   style);
	return scan_close(scan);
}

static void draw_axes(const struct trace *trace, double top, struct sink *sink)
{
	bool giga = top > 2e9;
	double high = top / (giga ? 1e9 : 1e6);
	axis_linear(sink, plot, LEFT, 0, high, plain_ticks(0, high, 6, 0.001),
		    giga ? "resident (GB)" : "resident (MB)");
	axis_time(sink, plot, BELOW, (double)trace->start, (double)GREATER(trace->end, trace->start + 1), "time");
}

static int draw_nodes(struct trace *trace, const struct node_memory *nodes, size_t largest, struct sink *sink)
{
	const struct node_memory *most = &nodes[largest];
	double limit = (double)(most->allowed && most->allowed < most->available ? most->allowed : most->available);
	bool near = limit > 0 && limit < 2 * (double)most->peak;
	double top = 1.05 * fmax((double)most->peak, near ? limit : 0);
	size_t stride = (trace->node_count + CURVES_MAX - 1) / CURVES_MAX, keys_used = 1;
	struct legend_key keys[3] = {{phrase_of(worded(trace, "node %d, up to %s"), trace->nodes[largest].number,
						human_bytes((double)most->peak).text),
				      NULL, SYMBOL(LARGEST_STYLE)}};
	draw_axes(trace, top, sink);
	for (size_t i = 0; i < trace->node_count; i += stride)
		if (i != largest && nodes[i].peak && draw_curve(trace, &trace->nodes[i], top, OTHER_STYLE, sink) < 0)
			return -1;
	if (trace->node_count > 1)
		keys[keys_used++] = (struct legend_key){stride > 1 ? phrase_of("one in %zu of the others", stride)
								   : phrase_of("the others"),
							NULL, SYMBOL(OTHER_STYLE)};
	if (near) {
		sink_print(sink, "<path d=\"M%d %.1fh%d\" " LIMIT_STYLE "/>\n", PLOT_LEFT, y_of(limit, top),
			   PLOT_WIDTH);
		keys[keys_used++] = (struct legend_key){phrase_of("the limit on its host, %s", human_bytes(limit).text),
							NULL, SYMBOL(LIMIT_STYLE)};
	}
	svg_legend(sink, LEGEND_TOP, keys, keys_used);
	return draw_curve(trace, &trace->nodes[largest], top, LARGEST_STYLE, sink);
}

int memory_svg(struct trace *trace, struct sink *sink)
{
	const struct node_memory *nodes = footprints_of(trace);
	size_t largest = 0;
	int result = 0;
	if (!nodes)
		return -1;
	for (size_t i = 0; i < trace->node_count; i++)
		largest = nodes[i].peak > nodes[largest].peak ? i : largest;
	svg_begin_run(sink, LEGEND_TOP + LINE_HEIGHT + 12, trace, "Memory", NULL);
	if (nodes[largest].peak)
		result = draw_nodes(trace, nodes, largest, sink);
	else
		svg_nothing(sink, plot, "the trace has no readings of memory");
	svg_end(sink);
	return result;
}
