/* What a `sample` line says. */
#pragma once

#include "monitor/trace/event/attrs.h"

#define ROUTINE_CUT "..."	    /* stands for the outer frames of a path that is cut */
#define ROUTINE_OFF_CPU "(off-cpu)" /* the whole path of time that a thread spent without a processor */

#define COUNT_RESIDENT "(resident)" /* the `count` lines with the process's memory */

/* The time that it stands for. */
static inline int64_t sample_time(const struct event *sample)
{
	int64_t period = attrs_number(sample, ATTR_PERIOD, 0);
	return LESSER(GREATER(period, 0), TIME_MAX);
}

/* Whether it is known to lie outside any call. One without a path does not say. */
static inline bool sample_is_outside(const struct event *sample)
{
	return sample->path && !attrs_has(sample, ATTR_CALL);
}
