/* Axes of SVG plots. */
#pragma once

#include "viewers/svg/svg.h"

enum side { BELOW, LEFT };

/* The axis' line and title. */
void axis_title(struct sink *, struct box plot, enum side, const char *title);

/* One tick, `fraction` of the way from the left or from the top. */
void axis_tick(struct sink *, struct box plot, enum side, double fraction, const char *label);

/* Values rise from `low` to `high`, rightwards or upwards. One on the left has rules across the plot, so draw it
 * first. */
void axis_linear(struct sink *, struct box plot, enum side, double low, double high, struct ticks, const char *title);

/* The same for nanoseconds. The unit joins the title. */
void axis_time(struct sink *, struct box plot, enum side, double low, double high, const char *title);

/* Names some of `count` things that share the side equally. */
void axis_names(struct sink *, struct box plot, enum side, size_t count,
		struct phrase (*name)(const void *context, size_t i), const void *context, const char *title);

/* The same for a trace's tracks, in rows of `per_row`. */
void axis_tracks(struct sink *, struct box plot, enum side, const struct trace *, size_t per_row);
