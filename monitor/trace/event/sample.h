/* What a `sample` line says. */
#pragma once

#include "monitor/trace/event/total.h"

#define ROUTINE_CUT "..."	    /* stands for the outer frames of a path that is cut */
#define ROUTINE_OFF_CPU "(off-cpu)" /* the whole path of time that a thread spent without a processor */
#define ROUTINE_MONITOR "(monitor)" /* all of our own code in the program's process */

#define COUNT_RESIDENT "(resident)" /* the `count` lines with the process's memory */

/* About the longest that a sample holds its thread up, with the kernel's tick that brings it. That is in a virtual
 * machine. So what has a sample in it seems longer, and samples say nothing of what is longer by less than this. */
enum { SAMPLE_DELAY_NANOSECONDS = 200000 };

/* Whether the program's owner could make it quicker. */
static inline bool routine_is_code(const struct word *routine)
{
	return routine != word_of(ROUTINE_OFF_CPU) && routine != word_of(ROUTINE_MONITOR);
}

/* The time that it stands for. */
static inline int64_t sample_time(const struct event *sample)
{
	int64_t period = attrs_number(sample, ATTR_PERIOD, 0);
	return LESSER(GREATER(period, 0), TIME_MAX);
}

/* Whether a call or a region has counted its time already. `is_nested` tells whether the line lies in one, which says
 * nothing of a total. */
static inline bool sample_is_covered(const struct event *sample, bool is_nested)
{
	return event_is_total(sample) ? attrs_has(sample, ATTR_REGION) : is_nested;
}

/* Whether it is known to lie outside any call. One without a path does not say. */
static inline bool sample_is_outside(const struct event *sample)
{
	return sample->path && !attrs_has(sample, ATTR_CALL);
}
