/* The event lines that each snapshot of a running job adds to those before it, so that every event is told once.
 *
 * A line is due once it can no longer change: a moment after its time, and after its thread's earlier calls have
 * returned. So each thread's lines come in order, and all come by time but for those that a long call has held back.
 *
 * A thread has the same lines in the same order in each snapshot and in the finished trace, apart from `def path`. So a
 * count finds its place again. Paths keep the numbers under which they were first told.
 */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

struct sequel {
	struct map threads;
	struct map paths, numbers; /* the paths as they were told, and by the latest trace's numbers */
	struct map defined;	   /* on which nodes */
	struct map taken;	   /* the numbers that were told */
	int64_t highest;
	uint64_t lineage; /* of the latest trace */
};

struct sequel sequel_new(void);
void sequel_free(struct sequel *);

/* In all of these, the `last` trace has nothing more to wait for, and a failure gives -1 with a fault. */

/* How many bytes at the start of the trace's `events`, without its header, are all due. */
int64_t sequel_head_bytes(struct trace *, bool last);

/* For a new sequel: those lines count as told. */
int sequel_skip_head(struct sequel *, struct trace *, bool last);

/* Writes the lines that have come due. After a failure, a later call goes on with the rest. */
int sequel_write(struct sequel *, struct trace *, bool last, struct sink *);
