/* What each waiting thread needs of other nodes before it can go on.
 *
 * A need is firm if MPI's rules make it so: a receive needs its send, and a barrier all its members. Others, such as
 * that of a standard send for its receive, depend on the library. They are believed only because the call has lasted
 * long, and only if nothing else that it waits for may be under way.
 *
 * So a thread can go on once `needed` of its needs are met, of which those that are not firm count as met, and once any
 * one of them is met. Whatever the trace leaves open counts as met. */
#pragma once

#include "filters/now/ledger.h"

/* Why nodes that wait for each other may yet go on. The later ones are told first. */
enum doubt {
	DOUBT_NONE,
	DOUBT_EARLY,	/* the library may only be slow */
	DOUBT_TRANSFER, /* a large collective may be under way among those that have come */
	DOUBT_HOOKS,	/* the program's own code may run inside a call */
	DOUBT_THREADS,	/* that the trace does not show */
	DOUBT_PVM,	/* any task may send, or join a group */
	DOUBT_POLLS,	/* a poll may give up */
	DOUBT_TRACE,	/* lines are missing */
	DOUBTS
};

struct need {
	struct event line; /* the send, post or collective, or else the call */
	enum need_state {
		NEED_DONE, /* it cannot be what holds the call */
		NEED_MET,  /* its partner has come, or nothing is known */
		NEED_PEER,
		NEED_ANY, /* of `nodes`, as for a wildcard */
		NEED_ALL,
	} state;
	int32_t peer;
	const struct node_set *nodes;
	const struct node_set *members; /* of a collective. Unless it is firm, any of them may yet end it. */
	bool firm;
	enum doubt doubt;
	int64_t later, earlier; /* the node's sends on its channel, or like collectives; its open posts there */
};

#define NEEDS_EACH(stand, need) BUFFER_EACH (&(stand)->needs, struct need, need)

/* Fills in each stand's needs, and counts the ledger, which they point into. -1 with a fault. */
int needs_find(struct stands *, struct job_ledger *);

/* The nodes that a need lacks, as an array. None if it is met, or if the trace lacks them all. */
size_t need_nodes(const struct need *, const int32_t **nodes);

bool need_is_collective(const struct need *);
