/* Which of the classic collectives a `coll` line is part of. */
#pragma once

#include "monitor/trace/event/event.h"

/* In the order of OTF2's operations. */
enum collective {
	COLLECTIVE_BARRIER,
	COLLECTIVE_BCAST,
	COLLECTIVE_GATHER,
	COLLECTIVE_GATHERV,
	COLLECTIVE_SCATTER,
	COLLECTIVE_SCATTERV,
	COLLECTIVE_ALLGATHER,
	COLLECTIVE_ALLGATHERV,
	COLLECTIVE_ALLTOALL,
	COLLECTIVE_ALLTOALLV,
	COLLECTIVE_ALLTOALLW,
	COLLECTIVE_ALLREDUCE,
	COLLECTIVE_REDUCE,
	COLLECTIVE_REDUCE_SCATTER,
	COLLECTIVE_SCAN,
	COLLECTIVE_EXSCAN,
	COLLECTIVE_REDUCE_SCATTER_BLOCK,
	COLLECTIVES
};

/* Non-blocking, persistent, neighbourhood and PVM forms count as their plain one, and a stranger as all-to-all. */
enum collective collective_of(const struct event *);

static inline bool collective_has_root(enum collective collective)
{
	return (collective >= COLLECTIVE_BCAST && collective <= COLLECTIVE_SCATTERV) || collective == COLLECTIVE_REDUCE;
}
