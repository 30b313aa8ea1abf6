/* Finds the edges between one node's steps. steps.h brings the nodes together. */
#pragma once

#include "filters/model/call_flow.h"
#include "monitor/base/paged.h"

#define STEP_NAME "step" /* of a mark that begins a step, or a region that is one */

enum { STEPS_HELD = 2048 }; /* by a paged array with an item for each step */

/* The items from `first` on, in a paged array of struct flow_moment. */
struct node_edges {
	const struct track *track;
	uint64_t first, steps; /* there is one edge more than steps, unless there are none */
	uint64_t skipped;      /* the steps before the first, if its mark has a number */
	bool numbered;
	bool merged;	     /* as in struct call_flow */
	bool copied;	     /* from another node's */
	struct buffer sites; /* of struct site_life */
	struct buffer loops; /* of int64_t: the edges at which another loop takes over */
};

struct site_life {
	const struct word *site; /* outside wrappers */
	int64_t first, last;	 /* the entries of its first and its last call */
};

enum step_sign { SIGN_MARKS, SIGN_REGIONS, SIGN_CALLS, SIGN_FOREIGN_CALLS, SIGNS };

/* What begins a step. It is learned on one node, and often fits the next. */
struct step_finder {
	enum step_sign sign;
	struct call_flow flow;
	struct paged *moments;
};

/* Each replaces what `edges` holds from its `first` on, and gives -1 with a fault. */
int edges_learn(struct step_finder *, const struct node *, struct node_edges *);
int edges_apply(struct step_finder *, const struct track *, struct node_edges *);

/* For a node whose loop is not the others': it gets the times of another node's edges. */
int edges_copy(struct step_finder *, const struct track *, const struct node_edges *from, struct node_edges *);

/* step_turns.c: joins steps in a row into one, where all but every so many compute next to nothing. */
void edges_join_turns(struct paged *moments, struct node_edges *, bool one_neighbour);
