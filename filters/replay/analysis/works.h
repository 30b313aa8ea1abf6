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

/* What makes these rows' long stretches longer than their short ones, if that can explain the delay. */
struct excess excess_in_time(const struct sampled_works *, const struct cost *const *rows, size_t count, double delay);

/* A routine's share of each node's computing, by code. */
struct routine_share {
	struct share_key {
		int64_t node;
		struct code code;
	} key;
	double share;	/* as far as it can be told, with the other nodes' samples too */
	double counted; /* by the samples there alone */
};

/* Fills an empty MAP_OF(struct routine_share). It stays empty if no sample holds the routine. */
void routine_shares(const struct sampled_works *, const struct word *routine, struct map *shares);
