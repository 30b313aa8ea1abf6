/* What the probes of throttled regions cost. */
#pragma once

#include "monitor/trace/event/attrs.h"

/* The time that those of a `count` line took. `cost` is the `throttled=` of `def probe`: that of 1,000 entries. */
static inline int64_t throttled_time(const struct event *count, int64_t cost)
{
	__int128 time = (__int128)GREATER(attrs_number(count, ATTR_SKIPPED, 0), 0) * GREATER(cost, 0) / 1000;
	return (int64_t)LESSER(time, TIME_MAX);
}
