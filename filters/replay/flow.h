/* Walks all nodes' tapes so that values pass along the ties: forward from gives to needs, or backward from needs to
 * gives. A step is taken once its incoming values are known. Where several meet, the greatest counts. */
#pragma once

#include "filters/replay/graph.h"

/* For a tie that is not followed, or that had to be given up because the ties form a cycle. */
#define NO_VALUE INT64_MIN

struct flow_pass {
	const struct tapes *tapes;
	enum direction direction;
	/* Must give the same answer for all ties with one key. */
	bool (*follows)(void *context, const struct record *tie);
	/* values[i] belongs to step->point[i]. The incoming ones are set, and it sets the outgoing ones. */
	void (*step)(void *context, size_t index, const struct step *, int64_t *values);
	void *context;
};

/* The ties that had to be given up, on all ranks, or -1 with a fault. */
int64_t flow_run(const struct share *, struct flow_pass);
