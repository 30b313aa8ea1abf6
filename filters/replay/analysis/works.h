/* The sampled computing, gathered by work: a region, or the computing that ends at one site, with its counterparts. */
#pragma once

#include "filters/replay/analysis/routines.h"

struct sampled_works;

/* Remembered on the trace. NULL with a fault. */
const struct sampled_works *sampled_works_of(struct trace *);

/* All computing of all nodes. */
const struct mix *mix_of_run(const struct sampled_works *);

/* The rows of sampled_of for the work that this code is part of, by node: a buffer of const struct cost *. */
const struct buffer *rows_of_work(const struct sampled_works *, struct code);

/* The routine by which a node is late in some code, where it made others wait for `delay`: that in which it spends more
 * than the quicker nodes do or, if it spends no more, that which makes its long stretches long. If no other node does
 * that work, or there is no delay, it is the routine that takes most of the time. NULL if samples do not tell. */
const struct word *routine_to_blame(const struct sampled_works *, int32_t node, struct code, int64_t delay);

/* What makes some stretches of the code late where others are early. Failing that, what makes the rows' long
 * stretches longer than their short ones, if that can explain the delay. */
struct excess excess_in_time(const struct sampled_works *, const struct cost *const *rows, size_t count, struct code,
			     double delay);

/* A routine's share of each node's computing, by code. Where the longer stretches are of another order, as when every
 * tenth step does more, or of another mix, they have a share of their own. */
struct routine_share {
	struct share_key {
		int32_t node, pattern; /* the latter is STRETCHES_SHORTER unless they do */
		struct code code;
	} key;
	double share;	/* as far as it can be told, with the other nodes' samples too */
	double counted; /* by the samples there alone */
	int64_t bar;	/* of the longer ones: the length that they pass */
};

/* That for a row of sampled_of, or NULL. */
struct routine_share *share_of_row(const struct map *shares, const struct cost *);

/* Fills an empty MAP_OF(struct routine_share). It stays empty if no sample holds the routine. */
void routine_shares(const struct sampled_works *, const struct word *routine, struct map *shares);
