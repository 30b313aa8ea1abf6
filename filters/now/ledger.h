/* What is outstanding between the nodes at the trace's end: messages that nobody has received, receives that are open,
 * and how many collectives each member has entered. It is counted from checkpoints, so a long run costs little. */
#pragma once

#include "filters/model/channel.h"
#include "filters/now/stands.h"

/* The collectives of one sort on one communicator, which all members enter in the same order. It has no padding. */
struct rounds {
	const struct ident *comm, *window; /* the world is NULL */
	int64_t sort, plan;
};

/* False unless the line counts in such a series. */
bool rounds_of(const struct event *, struct rounds *);

struct node_set {
	struct buffer nodes; /* of int32_t, ascending */
	size_t number;	     /* from 0, among the ledger's */
	bool partial;	     /* it may have more, which the trace lacks */
	bool inter;	     /* they are of an inter-communicator */
};

/* What a node's calls so far make possible. */
enum habit {
	HABIT_HOOKS = 1,    /* the library may run its code inside a call */
	HABIT_REQUESTS = 2, /* it may have requests that no line shows, or cancel some */
};

struct job_ledger {
	const struct stands *stands;
	struct map unreceived; /* of struct channel_count: sends less receives */
	struct map offers;     /* of struct offer, by wildcard */
	struct map posts, posted;
	struct map wanted, entered;
	struct buffer sets; /* of struct node_set * */
	uint8_t *habits;    /* by a node's place in the trace */
	bool lacks_lines;   /* so that its counts may be wrong */
};

/* Name the communicators that will be asked about, then count. -1 with a fault. */
struct job_ledger ledger_open(const struct stands *);
void ledger_want(struct job_ledger *, const struct ident *comm);
int ledger_count(struct job_ledger *);
void ledger_close(struct job_ledger *);

/* A channel with an unreceived message that fits the wildcard, or NULL. */
const struct channel *ledger_offer(const struct job_ledger *, const struct channel *wildcard);

/* Whether an open receive or probe fits the channel. */
bool ledger_expects(const struct job_ledger *, const struct channel *);

int64_t ledger_entered(const struct job_ledger *, const struct rounds *, int32_t node);

/* Both last as long as the ledger. */
const struct node_set *ledger_members(struct job_ledger *, const struct ident *comm);
struct node_set *ledger_new_set(struct job_ledger *);
