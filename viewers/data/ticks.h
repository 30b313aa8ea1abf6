/* Round numbers along an axis. */
#pragma once

#include <stddef.h>

#include "filters/text/units.h"

struct ticks {
	double first, step;
	size_t count;
	double unit; /* what a label's 1 stands for */
	const char *unit_name;
	int decimals;
};

/* At most `most` + 1 ticks from `low` to `high`, at least `finest` apart, in a unit of 1. */
struct ticks plain_ticks(double low, double high, double most, double finest);

/* For nanoseconds, in the unit that suits `high`. `room` is the axis' length in characters. */
struct ticks time_ticks(double low, double high, double room);

static inline double tick_value(const struct ticks *ticks, size_t i)
{
	return ticks->first + (double)i * ticks->step;
}

struct phrase tick_label(const struct ticks *, size_t i);
