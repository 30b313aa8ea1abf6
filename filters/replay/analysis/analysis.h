/* This folder has the passes that explain the run as it was measured.
 *
 * Where a run waited, why, and what that cost. aims-waits(1) has the definitions.
 *
 * Results are remembered on the trace, which owns them. A failure gives NULL or -1, with a fault. Nodes are given by
 * their numbers. Threads' times add up. */
#pragma once

#include "filters/replay/graph/graph.h"

const struct coverage *coverage_of(struct trace *);

/* All time of all threads, by use: the waits, and everything else too. */
const struct costs *spending_of(struct trace *);

/* The rows of spending_of that are waits. */
const struct costs *waits_of(struct trace *);

/* The code that others waited for. The total is that of waits_of. */
const struct costs *causes_of(struct trace *);

/* The code on the critical path. The total is the span, trace->end - trace->start. */
const struct costs *critical_path_of(struct trace *);

/* A piece of one thread's time. */
struct interval {
	int32_t node, thread;
	int32_t peer; /* for a wait, the node that ended it; else NONE */
	enum use use;
	int64_t from, until; /* from < until */
	struct code code;
	int32_t peer_thread; /* for a wait */
};

/* Returns -1 with a fault to stop the walk. */
typedef int interval_visitor(const struct interval *, void *context);

/* Visits each single wait: thread after thread, and each one's from its last to its first. */
int waits_each(struct trace *, interval_visitor *, void *context);

/* Sets `call` to that in which a thread of the node stopped waiting at this time, if any did. It reads little. */
int wait_ending_at(struct trace *, int32_t node, int64_t until, struct code *call);

/* Visits the critical path from the run's end back to its start. Each piece ends where the one before it began. */
int critical_path_each(struct trace *, interval_visitor *, void *context);
