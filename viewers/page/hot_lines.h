/* The source lines at which samples found each routine, so that the page can show where the work is. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

struct hot_lines {
	struct map lines;   /* sampled time outside calls, by routine and site */
	struct map hottest; /* by routine */
};

/* Remembered on the trace. NULL with a fault. */
const struct hot_lines *hot_lines_of(struct trace *);

/* Where the routine computes most, itself or in what it calls; NULL if no sample tells. */
const struct word *hottest_site(const struct hot_lines *, const struct word *routine);
