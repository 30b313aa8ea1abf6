/* How much one entry of a construct does, in operations such as an addition, a load or a store. A language tells what
 * lies directly in each construct, and this adds up the constructs inside it and the routines that it calls. */
#pragma once

#include "xinstrument/common/construct.h"

/* Below this size a construct is not worth its probes: a throttled pair takes as long as some 30 operations. */
enum { SIZE_WORTH_PROBES = 1000 };

/* For a loop's `turns`, where the source gives no number. */
enum {
	TURNS_MANY = 0, /* it counts up to a variable, or runs through a container */
	TURNS_FEW = -1, /* it runs while a condition holds, as a search does */
};

/* Each takes the innermost construct around a statement. A routine that is told of no work at all is never small. */
void construct_add_work(struct construct *, int64_t operations);

/* The statement loops by itself, as one on whole arrays does. */
void construct_add_sweep(struct construct *);

/* The callee is the routine of this outline that has this `key`, or else one that cannot be seen. */
void construct_add_call(struct construct *, const struct word *key);

/* Sets `size` and `least_size` throughout. */
void outline_measure(struct outline *);
