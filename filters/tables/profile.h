/* The figures behind `profile` and tally/sites. */
#pragma once

#include "monitor/trace/tally.h"
#include "monitor/trace/trace.h"

struct profile_row {
	const struct word *name;
	const struct word *site; /* in a profile by name, the first one met */
	bool region;
	bool sampled; /* known from samples alone: `calls` counts those that end in it */
	int64_t calls, time, self, bytes;
	int64_t min, max; /* NONE if no call was timed */
	int64_t nodes;	  /* that have it */
	int64_t most;	  /* the largest time on one node */
	int32_t worst;	  /* the first node with that */
};

struct profile {
	const struct profile_row *rows; /* by self time, the largest first */
	size_t count;
	int64_t life; /* of all threads together */
};

/* A row for each name, and for each site and name; the latter without samples. Remembered on the trace. NULL with a
 * fault. */
const struct profile *profile_of(struct trace *);
const struct profile *sites_of(struct trace *);
