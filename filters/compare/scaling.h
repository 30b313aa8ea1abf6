/* One program on several numbers of nodes. */
#pragma once

#include "filters/compare/law.h"
#include "filters/tree.h"

struct scaling_run {
	const char *name; /* the place's own string */
	int64_t nodes, span;
	double speedup;	   /* the span on the fewest nodes over this one. NaN if this one is 0. */
	double efficiency; /* the speed-up over the growth in nodes; 1 is ideal */
};

/* Fills `runs` with one struct scaling_run for each trace with events, by nodes and then as mounted. */
void scaling_runs(const struct place *, struct buffer *runs);

/* The law of the span, in seconds. False if the runs have too few sizes. */
bool scaling_law(const struct buffer *runs, struct law *);

int scaling_table(const struct place *, struct table *);
