/* The parts that every figure is made of. Any text given here stays text, whatever bytes it holds. */
#pragma once

#include "filters/text/sink.h"
#include "viewers/data/survey.h"
#include "viewers/data/ticks.h"

/* In pixels. */
enum {
	FIGURE_WIDTH = 960,
	MARGIN = 20,
	PLOT_LEFT = 76,
	PLOT_WIDTH = FIGURE_WIDTH - PLOT_LEFT - 28,
	PLOT_TOP = 72,
	AXIS_HEIGHT = 48,
	LINE_HEIGHT = 22,
};
#define CHARACTER_WIDTH 6.9 /* a little over the mean of the 13-pixel font */

#define CENTRED " text-anchor=\"middle\""
#define FLUSH_RIGHT " text-anchor=\"end\""
#define BOLD " font-weight=\"bold\""
#define FAINT " fill=\"" FAINT_INK "\""

struct box {
	double x, y, width, height;
};

/* Opens the document, with its heading. svg_begin_run puts the run's name and size before the remark, which may be
 * NULL. */
void svg_begin(struct sink *, double height, const char *title, const char *remark);
void svg_begin_run(struct sink *, double height, struct trace *, const char *title, const char *remark);
void svg_end(struct sink *);

/* At most `most` characters, with an ellipsis where the text is cut. */
void svg_escaped(struct sink *, const char *text, size_t most);

double svg_text_width(const char *text);

/* `style` is markup, such as CENTRED BOLD. `y` is the baseline. */
void svg_text(struct sink *, double x, double y, const char *style, const char *text);
void svg_text_within(struct sink *, double x, double y, double width, const char *style, const char *text);
void svg_rect(struct sink *, struct box, const char *colour);
void svg_line(struct sink *, double x1, double y1, double x2, double y2, const char *colour);

/* A remark in the middle of a plot that has nothing to show. */
void svg_nothing(struct sink *, struct box, const char *why);

/* An entry of a legend: a patch of `colour`, or else the markup `symbol`, drawn in 20 by 12 pixels. */
struct legend_key {
	struct phrase label;
	const char *colour, *symbol;
};

/* Adds a key, with its share, for each state that has time. Returns how many. */
size_t state_keys(struct legend_key keys[STATES], const struct cell *total);

/* The legend's height, from `y` down. Without a sink it only measures. */
double svg_legend(struct sink *, double y, const struct legend_key *, size_t count);
