/* One program on several numbers of nodes. */
#pragma once

#include "filters/compare/law.h"
#include "filters/text/provider.h"

struct scaling_run {
	const char *name; /* the place's own string */
	struct trace *trace;
	int64_t nodes, span;
	double speedup;	   /* the span on the fewest nodes over this one. NaN if this one is 0. */
	double efficiency; /* the speed-up over the growth in nodes; 1 is ideal */
};

/* Fills `runs` with one struct scaling_run for each trace with events, by nodes and then as mounted. */
void scaling_runs(const struct place *, struct buffer *runs);

/* Turns one value for each run, or without `values` its span in seconds, into one point for each size: the mean of the
 * runs of that size. Returns how many. */
size_t scaling_points(const struct buffer *runs, const double *values, struct law_point *points);

int scaling_table(const struct place *, struct table *);
