/* Who belongs to each communicator: from `def comm` lines or, without them, from who uses it.
 *
 * A run may make any number, so they lie in paged arrays and callers get copies. Any thread may ask.
 */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

/* A node seldom uses more at a time. Maps keep so many items in memory for each node. */
enum { COMMS_IN_USE = 16 };

struct member {
	int32_t node, rank; /* without definitions, ranks go by node number */
	int32_t side;	    /* 0 or 1 in an inter-communicator, else 0 */
};

struct comm {
	const struct ident *name;
	uint64_t number;     /* from 0, by `made`, then name */
	size_t member_count; /* only nodes that the trace holds: after a cut, fewer than `size` */
	int64_t size;	     /* as defined, both sides together; else member_count */
	bool inter;
	int64_t made; /* the time of its first definition, else of its first use */
	uint64_t first_member;
};

struct comms;

/* Remembered on the trace. NULL with a fault. */
struct comms *comms_of(struct trace *);

/* Only what these nodes define, which takes little reading. The caller frees it. NULL with a fault. */
struct comms *comms_defined(struct trace *, const struct node *nodes, size_t count);
void comms_free(struct comms *);

uint64_t comms_count(const struct comms *);
struct comm comms_at(struct comms *, uint64_t number);

/* Fills `room` and returns it, or NULL if no line has the name. A NULL name stands for `world`. */
const struct comm *comms_find(struct comms *, const struct ident *name, struct comm *room);

/* Likewise, and NULL if the node is no member. */
const struct member *comm_member(struct comms *, const struct comm *, int32_t node, struct member *room);

/* The n-th member in order of node. */
struct member comm_member_at(struct comms *, const struct comm *, size_t n);

/* Replaces `members` with all of them, by side, then rank. */
void comm_members(struct comms *, const struct comm *, struct buffer *members);

/* -1 with a fault if a scratch file has failed, so that answers may have been wrong. */
int comms_status(struct comms *);
