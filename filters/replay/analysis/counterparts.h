/* Finds the same work on nodes that end it at different calls.
 *
 * Computing outside regions is known only by the calls before and after it. Nodes that run one loop need not make the
 * same calls: a node at the edge of a grid has nothing to receive, so the work that its neighbour ends at MPI_Irecv, it
 * ends at MPI_Send. Counts show this. If one node goes from call A to call B in each step and another does not, the
 * other must go some way that the first does not, as often. The costliest such way is the counterpart. */
#pragma once

#include "filters/replay/analysis/analysis.h"

/* Fills an empty map on every rank, from the rows of each one's own nodes. The caller frees it. */
void counterparts_find(const struct group *, const struct costs *spending, const struct costs *sampled,
		       struct map *counterparts);

/* The same, remembered on the trace. NULL with a fault. */
const struct map *counterparts_of(struct trace *);

/* The site that stands for some code's work on all nodes: its own, unless it is the counterpart of other code. */
const struct word *work_site(const struct map *counterparts, struct code);

/* Marks the activities that a NAME of whatif/ stands for: the computing in a region of that name or at that site, with
 * its counterparts. NULL stands for all computing. The caller frees the array. NULL with a fault. */
bool *activities_named(const struct graph *, const struct word *name);
