/* The work that one balance spreads: what it names, less its exceptions and what earlier balances spread. */
#pragma once

#include "filters/replay/predict/named.h"
#include "filters/replay/predict/settings.h"

struct spread_work {
	struct named_work named;
	struct buffer taken; /* of struct named_work: the routines of the others */
};

/* Of the last of these. -1 with a fault. It must be closed in any case. */
int spread_open(struct spread_work *, const struct graph *, const struct balanced_work *, size_t count);
void spread_close(struct spread_work *);

/* Whether any of the activity is meant. */
static inline bool spread_has(const struct spread_work *spread, size_t activity)
{
	return spread->named.marked[activity];
}

/* The part of a node's stretch that is meant. */
static inline int64_t spread_time(struct spread_work *spread, int32_t node, const struct record *point)
{
	int64_t work = named_time(&spread->named, node, point), left = point->time - point->since;
	BUFFER_EACH (&spread->taken, struct named_work, routine)
		left -= work ? named_time(routine, node, point) : 0;
	return LESSER(work, GREATER(left, 0));
}
