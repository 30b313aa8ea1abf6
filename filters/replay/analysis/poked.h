/* Finds the work that tests cut into pieces. It is one work, which ends at the call that follows those tests. */
#pragma once

#include "filters/replay/analysis/analysis.h"

struct counterpart {
	struct code key;
	const struct word *site; /* at which its work ends */
};

/* Adds to a MAP_OF(struct counterpart) on every rank, from the spending of each one's own nodes. */
void poked_find(const struct group *, const struct costs *spending, struct map *counterparts);
