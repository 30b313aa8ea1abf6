/* Tells by their samples whether two pieces of computing run the same code: one routine, called from the same lines. */
#pragma once

#include "filters/replay/engine/group.h"
#include "filters/replay/graph/costs.h"

/* The caller sets the group, and one of the next two. */
struct kinship {
	const struct group *group;
	const struct costs *sampled; /* the rows of sampled_of for this rank's nodes */
	struct trace *trace;	     /* is asked for them when they are first needed */
	bool failed;
	struct map paths, leading; /* by node and code: the time of each path, and the costliest path */
	struct map wanted;	   /* the main paths of the work */
};

/* Sets the work, a row of computing. All ranks call it together. False if its samples tell nothing. */
bool kinship_with(struct kinship *, const struct cost *work);

/* Whether a row of this rank's spends most of its time on one of that work's main paths. */
bool is_akin(const struct kinship *, const struct cost *row);

/* -1 with a fault if the samples could not be read. */
int kinship_close(struct kinship *);
