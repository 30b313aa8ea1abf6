/* The computing that a NAME of whatif/ stands for. */
#pragma once

#include "filters/replay/analysis/works.h"

/* Shares by node and code, for a replay, which asks by activity and at every stretch. */
struct share_table {
	struct map all; /* of struct routine_share */
	double otherwise;
	struct recent_share {
		uint64_t key;
		double shorter, longer;
		int64_t bar;
	} * recent;
};

struct share_table share_table_open(double otherwise);
void share_table_close(struct share_table *);

/* For the stretch that ends at the point. `all` must not change once this has been asked. */
double share_table_find(struct share_table *, const struct graph *, int32_t node, const struct record *point);

/* All computing, for no name. Else that in a region of the name, or before a call at that site, with its counterparts.
 * Failing those, a sampled routine with what it calls, which is a share of some stretches. */
struct named_work {
	const struct graph *graph;
	const struct word *routine; /* NULL unless it is one */
	bool *marked;		    /* by activity: whether any of it is meant */
	struct share_table shares;
};

/* -1 with a fault. It must be closed in any case. */
int named_open(struct named_work *, const struct graph *, const struct word *name);
void named_close(struct named_work *);

/* Whether it stands for nothing. */
bool named_is_empty(const struct named_work *);

/* The part of a node's stretch that is meant. */
static inline int64_t named_time(struct named_work *work, int32_t node, const struct record *point)
{
	int64_t stretch = point->time - point->since;
	if (!work->marked[point->activity] || !work->routine)
		return work->marked[point->activity] ? stretch : 0;
	int64_t time = (int64_t)((double)stretch * share_table_find(&work->shares, work->graph, node, point));
	return LESSER(time, stretch);
}
