/* Each node's memory over the run, from its `count` lines named (resident). */
#pragma once

#include "filters/model/steps.h"

/* Sizes are bytes. */
struct node_memory {
	int64_t first, peak, last; /* resident; 0 if the node has no reading */
	int64_t shared, changed;   /* the part of the last that is files or shared memory, and its time */
	int64_t available;	   /* on its host when it began, or 0 */
	int64_t allowed;	   /* by its control group, or 0 */
	/* If what it does not share with others grows all through the steps, or without steps through its life: */
	double growth; /* by how much, in the last three quarters; else 0 */
	double rate;   /* a second */
	double per_step;
	int64_t from, until; /* those quarters */
};

/* As trace->nodes, and remembered on the trace. NULL with a fault. */
const struct node_memory *footprints_of(struct trace *);

/* Whether the line is such a reading. */
bool is_memory_reading(const struct event *);

/* The routine, or the call, in which most of the samples lie that caught the node touching new pages between these
 * times. It is NULL if they do not tell. -1 with a fault. */
int routine_touching_pages(struct trace *, const struct node *, int64_t from, int64_t until,
			   const struct stack_frame **);
