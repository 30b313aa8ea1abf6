/* What the probes of regions, and of calls on files, cost. */
#pragma once

#include <stdlib.h>

#include "monitor/trace/event/attrs.h"

/* Of one probe, by a `def probe` line. Its two figures were each rounded; if they differ by more, someone has edited
 * that of one probe, which must then count. */
static inline int64_t region_picoseconds(const struct event *probe)
{
	int64_t fine = GREATER(attrs_number(probe, ATTR_REGIONS, 0), 0);
	int64_t whole = GREATER(attrs_number(probe, ATTR_REGION, 0), 0);
	return fine && whole && llabs(fine / 1000 - whole) <= 1 ? fine : LESSER(whole, TIME_MAX / 1000) * 1000;
}

/* By a `def probe` line. Only a process that makes many has a figure of their own. */
static inline int64_t file_call_cost(const struct event *probe)
{
	return GREATER(attrs_number(probe, ATTR_FILE_CALL, attrs_number(probe, ATTR_CALL, 0)), 0);
}

/* The time that those of a `count` line took. `cost` is the `throttled=` of `def probe`: that of 1,000 entries. */
static inline int64_t throttled_time(const struct event *count, int64_t cost)
{
	__int128 time = (__int128)GREATER(attrs_number(count, ATTR_SKIPPED, 0), 0) * GREATER(cost, 0) / 1000;
	return (int64_t)LESSER(time, TIME_MAX);
}
