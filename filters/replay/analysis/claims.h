/* A claim is what a track that waited sends the late track: the cost of the wait, and what it did itself since they
 * last met. Settling splits it between the late track's excess work and its own waits. Each claim is settled alone, and
 * only adds to sums, so any rank may settle it that has a copy of the late track's history. */
#pragma once

#include "filters/replay/analysis/history.h"

struct work_amount {
	uint64_t likeness, family;
	int64_t time;
	size_t number; /* the work's on the waiter's rank, which is mostly the late track's too */
};

struct claim {
	int64_t packet; /* 0, which tells it from the other packets of causes.c */
	struct late_point {
		uint64_t source;
		int64_t track;
	} on;
	int32_t waiter, pattern; /* the former is a node */
	int64_t own, cost;	 /* the wait; and that with what was passed to it */
	int64_t met;
	int64_t asked; /* the wait's start, if it is for the answer to what the waiter had sent; else `met` or earlier
			*/
	int64_t on_threads; /* its waits for its own node's threads since then */
	size_t count;
	struct work_amount work[];
};

static inline size_t claim_size(const struct claim *claim)
{
	return sizeof *claim + claim->count * sizeof *claim->work;
}

/* Of a buffer in which they follow each other. */
#define CLAIMS_EACH(claims, claim) \
	for (const struct claim *claim = (const void *)(claims)->data; \
	     claim && (const char *)claim < (claims)->data + (claims)->length; \
	     claim = (const void *)((const char *)claim + claim_size(claim)))

struct accounts {
	const struct partition *partition;
	struct map *rows;
	struct works works;
	size_t reach;	      /* how many entries of a history it looks back */
	struct buffer listed; /* of struct work *: those that have an amount */
	struct buffer waited; /* of struct history_entry *: the waits among them */
	struct buffer left;   /* of struct work_amount: a waiter's work that the late track's same code did not match */
	struct buffer claim;
	struct recent_row {
		uint64_t key; /* a work, a node and a pattern */
		size_t place; /* in `rows` */
	} * recent;
};

struct accounts accounts_open(const struct graph *, const struct map *counterparts, struct map *rows);
void accounts_close(struct accounts *);

/* For the wait that is first in a node's history. Good until the next. NULL if it can claim nothing, and has been
 * charged to no known cause. */
const struct claim *claim_make(struct accounts *, struct history *, int32_t node);

/* The late point is first in the history, whose waits get their shares in `passed`. */
void claim_settle(struct accounts *, struct history *, const struct claim *);

/* Charges it to no known cause. */
void claim_write_off(struct accounts *, const struct claim *);

/* How many of a history's entries decide claims whose `met` is no earlier than this. */
size_t entries_deciding(struct accounts *, struct history *, int64_t met);
