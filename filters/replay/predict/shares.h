/* Spreads the work between two barriers evenly over the threads that meet there. */
#pragma once

#include "filters/replay/graph/graph.h"

/* One track's, since its latest barrier. Zeroed changes nothing. */
struct share_dealing {
	int64_t work, mean;
	int64_t done, given;
};

/* Whether balance=NAME is of threads: the name is "threads", or the site of a parallel region or of their barrier. */
bool shares_are_named(const struct graph *, const struct word *name);

/* Takes each step of a track in order, and gives its stretch's new length. */
int64_t share_stretch(const struct graph *, const struct word *name, struct share_dealing *, const struct step *,
		      int64_t stretch);
