/* Walks all tracks' tapes so that values pass along the edges: forward from sources to targets, or backward from
 * targets to sources. A step is taken once its incoming values are known. Where several meet, the greatest counts.
 * Several values may travel side by side, each in a lane of its own, for little more than the cost of one. */
#pragma once

#include "filters/replay/engine/tape.h"

enum { LANES_MAX = 32 };

/* For an edge that is not followed, or that had to be given up because the edges form a cycle. */
#define NO_VALUE INT64_MIN

/* Every pass follows an edge with one of these. */
#define EDGES_FIRM (EDGE_DATA | EDGE_CERTAIN)

struct flow_pass {
	const struct tapes *tapes;
	enum direction direction;
	/* Asked of the edges that are not EDGES_FIRM. Must give the same answer for all with one key. */
	bool (*follows)(void *context, const struct record *edge);
	/* values[i * lanes + lane] belongs to step->point[i]. The incoming ones are set, and it sets the outgoing ones.
	 */
	void (*step)(void *context, size_t index, const struct step *, int64_t *values);
	void *context;
	size_t lanes;
	const struct sieve *sieve; /* may be NULL. It must keep all points, and the edges that are followed. */
};

/* The edges that had to be given up, on all ranks, or -1 with a fault. */
int64_t flow_run(const struct partition *, struct flow_pass);
