/* A run's steps: the turns of its main loops, found with no marks. aimsfs-steps(7) has the rules, and phases.h joins
 * steps into phases.
 *
 * Each node has its own edges between steps. Edge k ends step k and begins step k + 1, so steps count from 1. What lies
 * before edge 0 is start-up, or step 0; and what lies after the last is shut-down, or step count + 1. Any thread may
 * ask.
 */
#pragma once

#include "filters/model/step_edges.h"

struct steps {
	struct trace *trace;
	uint64_t count;		  /* 0 if the run has no such loop; then there is nothing else to ask */
	uint64_t skipped;	  /* in a view of steps, those before it: add this to a number that is shown */
	bool alone;		  /* it is such a view, so start-up and shut-down are empty */
	const struct track *lead; /* a thread whose own loop has these steps */
	bool merged;		  /* or that of all its node's threads, as in struct call_flow */
	struct step_store *store;
};

/* Remembered on the trace. NULL with a fault. */
const struct steps *steps_of(struct trace *);

/* The time of an edge, from 0 to count, on a node of the trace. */
int64_t steps_edge(const struct steps *, const struct node *, uint64_t edge);

/* The step in which the node is at that time. */
uint64_t steps_at(const struct steps *, const struct node *, int64_t time);

/* The node's thread that takes the steps. */
const struct track *steps_thread(const struct steps *, const struct node *);

/* False if the node's own loop does not have them, so that it is cut at another node's times. */
bool steps_are_own(const struct steps *, const struct node *);

/* The first step of the next loop that takes over after this step; else count + 1. */
uint64_t steps_next_loop(const struct steps *, uint64_t step);

/* Times are means over the nodes. */
struct step_sums {
	double start, time;
	double computing; /* outside calls of MPI and PVM, and calls on files */
	double io;
	int64_t most; /* the computing and I/O of the node that has most */
	int32_t slowest;
};

/* Of a step from 1 to count. */
struct step_sums steps_sums(const struct steps *, uint64_t step);

/* The same for one who goes through many steps: it fetches them by the block. Start with only `steps` set. */
enum { STEPS_A_BLOCK = 64 };
struct step_reader {
	const struct steps *steps;
	uint64_t first, count;
	struct step_sums block[STEPS_A_BLOCK];
};

void steps_fetch(struct step_reader *, uint64_t step);

/* Good until the next. */
static inline const struct step_sums *steps_read(struct step_reader *reader, uint64_t step)
{
	if (step - reader->first >= reader->count)
		steps_fetch(reader, step);
	return &reader->block[step - reader->first];
}

/* The steps in which the calls at a site are first and last made. False if there are none. */
bool steps_of_site(const struct steps *, const struct word *site, uint64_t *first, uint64_t *last);

/* -1 with a fault if a scratch file has failed, so that answers may have been wrong. */
int steps_status(const struct steps *);

/* For one who goes through a node's events: a step with its edges, so that few need a look-up. Start with it zeroed. */
struct step_cursor {
	const struct node *node;
	uint64_t step;
	int64_t from, until;
	uint64_t first, count; /* private: the edges that it has fetched */
	int64_t edges[STEPS_A_BLOCK];
};

uint64_t steps_seek(const struct steps *, struct step_cursor *, const struct node *, int64_t time);

static inline uint64_t steps_follow(const struct steps *steps, struct step_cursor *cursor, const struct node *node,
				    int64_t time)
{
	bool stays = cursor->node == node && cursor->from <= time && time < cursor->until;
	return stays ? cursor->step : steps_seek(steps, cursor, node, time);
}
