/* Spreads some work evenly over the nodes, step by step. It serves a replay in one process.
 *
 * A phase ends with a blocking collective in which all nodes wait for all. A loop need not have one in each step, so a
 * phase is divided further by counting: if each node does its main work a multiple of n times there, it has n steps.
 * Where those counts change from one step of the run to the next, the run's steps divide the phase first.
 * All this goes by one track of each node, mostly its first. The work of the others grows or shrinks with that track's,
 * which includes its waits for threads that only compute. */
#pragma once

#include "filters/replay/predict/settings.h"

struct balance;

/* Of the last of these works, less what the others hold of it. NULL with a fault. */
struct balance *balance_open(const struct graph *, const struct balanced_work *, size_t count);
int balance_close(struct balance *);

struct evening {
	int64_t work, even; /* a stretch's part of the work, and what that becomes */
	bool of_routine;    /* the work is a sampled routine's */
};

static inline bool is_weighed(const struct record *target)
{
	return target->flags & EDGE_EVERYONE || target->use == WAIT_THREAD_SLEEP;
}

/* It must be told the steps of a track in order: all that lie outside calls, and those with such a target. */
struct evening balance_point(struct balance *, size_t index, const struct step *);
