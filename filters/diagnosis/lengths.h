/* How long the stretches of some code take when nothing disturbs them. Noise only ever adds time, so the quickest
 * instances show the work itself. */
#pragma once

#include "filters/replay/graph/costs.h"

enum { LENGTH_BINS_AN_OCTAVE = 8, LENGTH_BINS = 40 * LENGTH_BINS_AN_OCTAVE };

/* One node's. */
struct lengths {
	struct code key;
	struct {
		double count, sum;
	} bins[LENGTH_BINS];
};

void lengths_add(struct lengths *, int64_t nanoseconds);

/* The mean of the quickest quarter over that of all, or 1 if there are too few to tell. `brief` more were shorter
 * than all these, and `all` is the time of both. The quickest `gaps` are no instances, and keep their time. */
double lengths_steady_share(const struct lengths *, int64_t brief, double all, int64_t gaps);

struct steady_share {
	struct steady_key {
		int64_t node;
		struct code code; /* a region's has no site */
	} key;
	double share;
};
