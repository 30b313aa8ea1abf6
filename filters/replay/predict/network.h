/* Where a message travels: within its host, or over the link that a host's ranks share. */
#pragma once

#include "filters/model/hosts.h"
#include "filters/replay/graph/graph.h"

enum reach { REACH_WITHIN, REACH_BETWEEN, REACHES };

/* MPIs change their protocol with the size, at about these. */
enum { SIZE_RANGES = 3 };
extern const int64_t range_starts[SIZE_RANGES];

static inline int size_range(int64_t bytes)
{
	return (bytes >= range_starts[1]) + (bytes >= range_starts[2]);
}

/* For an edge on the track at `index`. That of a collective is taken to leave its host, if the run has several. */
static inline enum reach reach_of(const struct graph *graph, const struct hosts *hosts, size_t index,
				  const struct record *edge)
{
	if (!(edge->flags & EDGE_DIRECT))
		return hosts->count > 1 ? REACH_BETWEEN : REACH_WITHIN;
	return hosts->of_track[edge->peer] == hosts->of_track[graph->partition.first + index] ? REACH_WITHIN
											      : REACH_BETWEEN;
}

/* How many tracks of a host send over its link at the same time: at least 1, weighed by bytes. */
struct sharing {
	double mean;
	double of_host[];
};

/* For one process, and remembered on the trace. NULL with a fault. */
const struct sharing *sharing_of(struct trace *);
