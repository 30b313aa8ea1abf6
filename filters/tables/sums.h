/* Sums events under a pair of names, for the tables that are no more than that. */
#pragma once

#include "monitor/base/decimal.h"
#include "monitor/base/paged_map.h"
#include "monitor/trace/trace.h"

enum { SUMS_SUMS = 10 };

struct sums_row {
	const struct ident *key[2];
	const struct ident *label; /* the caller's */
	int64_t sums[SUMS_SUMS];
	int64_t nodes; /* that have an entry */
	int64_t most;  /* the most entries on one node */
	int64_t on_node;
	int32_t node;
};

struct sums {
	struct paged_map rows;
	struct paged sorted;
	struct event call; /* the thread's latest */
};

/* Shows `take` the events of these kinds, a thread at a time. Free the sums also after a failure. */
int sums_fill(struct sums *, struct trace *, uint32_t kinds, void (*take)(struct sums *, const struct event *));

/* The n-th row in order of names, good until the next; or NULL after the last. `rows` is of no use from then on. */
const struct sums_row *sums_sorted(struct sums *, uint64_t n);

/* -1 with a fault if a scratch file has failed. */
int sums_free(struct sums *);

/* Makes an entry for the event, and gives its row. */
struct sums_row *sums_enter(struct sums *, const struct event *, const struct ident *first, const struct ident *second);

/* The duration of the call that started this line; 0 if an earlier line has had it already. */
int64_t sums_call_time(struct sums *, const struct event *);

/* None and negative amounts count as 0. */
static inline void sums_add(struct sums_row *row, int sum, int64_t amount)
{
	row->sums[sum] = capped_sum(row->sums[sum], GREATER(amount, 0));
}
