/* Choosing by a run: what mattered in it, as far as the probes fit into an overhead. Each source is judged alone, so
 * each routine may spend the overhead on its own share of the run. */
#pragma once

#include "xinstrument/common/construct.h"
#include "xinstrument/common/profile.h"

struct guide {
	struct run_profile profile;
	double overhead;     /* as a part of the run */
	struct buffer notes; /* lines about the latest outline */
	bool has_warned;
};

/* Leaves `chosen` set only where the run agrees. */
void guide_apply(struct guide *, struct outline *);
void guide_free(struct guide *);
