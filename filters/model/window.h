/* A part of a run's time, which may differ from node to node. */
#pragma once

#include "monitor/trace/trace.h"

struct window {
	int64_t from, until;	  /* 0 and TIME_MAX where an end is open */
	const struct window *own; /* NULL; or one for each of the trace's nodes, all within this one */
};

/* That of one node. */
static inline struct window window_on(struct window window, const struct trace *trace, int32_t number)
{
	const struct node *node = window.own ? trace_node(trace, number) : NULL;
	return node ? window.own[node - trace->nodes] : window;
}

/* The time from which on all nodes are in the window, or past it. */
static inline int64_t window_latest_start(struct window window, const struct trace *trace)
{
	int64_t latest = window.from;
	for (size_t i = 0; window.own && i < trace->node_count; i++)
		latest = GREATER(latest, window.own[i].from);
	return latest;
}
