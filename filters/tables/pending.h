/* Where each node stood when a run ended badly. */
#pragma once

#include "monitor/trace/trace.h"

enum pending_state {
	PENDING_INSIDE,	 /* an unfinished call */
	PENDING_POLLING, /* its last call was a test or probe that ended nothing */
	PENDING_OUTSIDE, /* in its own code: no name, and the site and exit of its last call */
	PENDING_DIED,	 /* inside a call or polling, when it crashed or was killed before the others */
};

/* A wait or test gives one of these for each request that is open on its node. */
struct pending {
	int32_t node, thread, peer;
	int64_t tag, since;
	const struct word *name, *site;
	const struct ident *comm;
	enum pending_state state;
	enum kind awaits; /* KIND_SEND, KIND_RECV, KIND_COLL or a transfer; KINDS if unknown */
};

/* By node: whether it crashed or was killed while the run went on, and did not just end with the job. To be freed.
 * NULL with a fault. */
bool *nodes_that_died(struct trace *);

/* Visits them by node. Stops with -1 if `visit` returns -1. */
int pending_each(struct trace *, int (*visit)(const struct pending *, void *), void *context);
