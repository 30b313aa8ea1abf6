/* The computing that a NAME of whatif/ stands for. */
#pragma once

#include "filters/replay/analysis/works.h"

/* All computing, for no name. Else that in a region of the name, or before a call at that site, with its counterparts.
 * Failing those, a sampled routine with what it calls, which is a share of some stretches. */
struct named_work {
	const struct graph *graph;
	const struct word *routine; /* NULL unless it is one */
	bool *marked;		    /* by activity: whether any of it is meant */
	struct map shares;	    /* of struct routine_share */
};

/* -1 with a fault. It must be closed in any case. */
int named_open(struct named_work *, const struct graph *, const struct word *name);
void named_close(struct named_work *);

/* Whether it stands for nothing. */
bool named_is_empty(const struct named_work *);

/* The part of a node's activity that is meant, from 0 to 1. */
double named_share(const struct named_work *, int32_t node, size_t activity);

/* The same part of a stretch. */
static inline int64_t named_time(const struct named_work *work, int32_t node, size_t activity, int64_t stretch)
{
	if (!work->marked[activity] || !work->routine)
		return work->marked[activity] ? stretch : 0;
	int64_t time = (int64_t)((double)stretch * named_share(work, node, activity));
	return LESSER(time, stretch);
}
