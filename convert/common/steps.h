/* This folder has what several exports share.
 *
 * A trace as the viewers of other tools want it: slices that begin and end, well nested on each thread, with time
 * never going back. It holds for any trace: a slice that would outlast the one around it is cut short there. */
#pragma once

#include "filters/model/match.h"

/* A call, a flush or a region. */
struct open_slice {
	struct event line; /* the `call`, `flush` or `enter` */
	int64_t limit;	   /* it ends then, unless a `leave` comes sooner */
	size_t depth;	   /* the slices around it, which lie just before it in memory */
};

enum step_type { STEP_NODE_START, STEP_BEGIN, STEP_LINE, STEP_END, STEP_NODE_END };

/* Good for the length of one visit. */
struct export_step {
	enum step_type type;
	int64_t time;
	int32_t node, thread;
	size_t track; /* the thread's place in the trace's `tracks` */
	/* What begins or ends. For STEP_LINE, the innermost that is open, or NULL. */
	const struct open_slice *slice;
	/* STEP_LINE is each line that neither begins nor ends a slice, nor defines a path. STEP_END has its `leave`, if
	 * it has one. */
	const struct event *line;
	const struct message *message; /* of a `send` or `recv` that has its other end; else NULL */
};

enum step_order {
	STEPS_BY_TIME,
	STEPS_MATCHED,	 /* by time, with messages */
	STEPS_BY_THREAD, /* one thread after another, and no steps of nodes */
};

/* Stops with -1 if `visit` returns -1, or with a fault if it is interrupted. */
int steps_walk(struct trace *, enum step_order, int (*visit)(void *context, const struct export_step *), void *context);
