/* Who belongs to each communicator: from `def comm` lines or, without them, from who uses it. */
#pragma once

#include "monitor/trace/map.h"
#include "monitor/trace/trace.h"

struct member {
	int32_t node, rank;
	int32_t side; /* 0 or 1 in an inter-communicator, else 0 */
};

struct comm {
	const struct ident *name;
	/* By side, then rank. Only nodes that the trace holds: after a cut, fewer than `size`. Without definitions,
	 * ranks go by node number. */
	const struct member *members;
	size_t member_count;
	int64_t size; /* as defined, both sides together; else member_count */
	bool inter;
	int64_t made;		      /* the time of its first definition, else of its first use */
	const struct member *by_node; /* the members again, by node */
};

struct comms {
	const struct comm *all; /* by `made`, then name */
	size_t count;
};

/* Remembered on the trace. NULL with a fault. */
const struct comms *comms_of(struct trace *);

/* NULL if no line names it. A NULL name stands for `world`. */
const struct comm *comms_find(const struct comms *, const struct ident *name);

/* NULL if the node is no member. */
const struct member *comm_member(const struct comm *, int32_t node);
