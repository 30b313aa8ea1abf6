/* The loops of a flow graph, each inside the one before.
 *
 * Programs branch, so these graphs have no one head to a loop. But an inner loop turns more often than the loop around
 * it. So a loop's rarest arcs are taken away until it falls apart, and the heaviest cycle that is left is the next. */
#pragma once

#include "filters/model/call_flow.h"

enum { NEST_DEPTH = 64 };

struct nested_loop {
	double weight;
	double sibling; /* the weight of what turns about as often in the rest of the loop around it */
	int64_t turns;
	size_t depth;	      /* of the frame that holds it, as far as calls and samples show */
	size_t door;	      /* the depth of the deepest arc between it and the rest of the loop around it */
	bool has_detour;      /* all those arcs lie inside what a turn calls, so that rest is no loop around it */
	bool bypassed;	      /* the rest of the loop around it takes the place of some of its messages */
	bool reduces;	      /* in every turn */
	bool waits;	      /* some call of it may */
	int64_t gives, takes; /* its calls that only do the one, or only the other */
	enum contact contact; /* the closest of its calls */
};

struct loop_nest {
	struct nested_loop loops[NEST_DEPTH];
	size_t count;
	uint8_t *within;  /* by vertex: the number of these loops that hold it */
	uint64_t *begins; /* by arc: a bit for each loop of which it begins a turn */
};

/* Numbers the strongly connected parts that the arcs taken more than `rare` times make of the vertices for which
 * `within` is `level`, and weighs each by all arcs inside it; a part without a cycle weighs 0. Both arrays have an item
 * for each vertex. The others are in part 0, which is FLOW_START's too. */
void flow_split(const struct call_flow *, const uint8_t *within, size_t level, int64_t rare, uint32_t *part,
		double *weights);

/* The nest in one such part. */
struct loop_nest loop_nest_find(const struct call_flow *, const uint32_t *part, uint32_t which, int64_t rare);
void loop_nest_free(struct loop_nest *);
