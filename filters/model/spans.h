/* Walks a node's calls, regions and flushes as nested spans of time, one thread after another. */
#pragma once

#include "monitor/trace/event/nesting.h"
#include "monitor/trace/trace.h"

struct span {
	struct nested nested;
	struct event event;  /* the `call`, `flush` or `enter` line; a stray `leave` gets the `enter` that it implies */
	int64_t start, end;  /* within the window. A region's end is known only when it closes. */
	int64_t time;	     /* end - start, or less for a line that stands for many calls with gaps between them */
	int64_t inner;	     /* the time of the calls and regions directly inside, known when it closes */
	int64_t calls;	     /* 1, or the line's `repeat` */
	int64_t outermost;   /* of a call or flush: from then to its end, no earlier one is running */
	bool never_left;     /* a region that was still open at the end of the window, or of its thread */
	bool stray;	     /* a region of which there is only the `leave`; known when it closes */
	size_t depth, label; /* the spans around it; and a number for the visitor, 0 at first */
};

/* Any function may be NULL. `outer` is NULL for an outermost span. */
struct span_visitor {
	/* Comes first for each thread that lives in the window, with the part of its life that lies there. */
	void (*thread)(void *context, const struct track *, int64_t start, int64_t end);
	void (*open)(void *context, struct span *, const struct span *outer);
	void (*close)(void *context, const struct span *, const struct span *outer);
	/* Every other line but `def`. */
	void (*moment)(void *context, const struct event *);
	void *context;
	const bool *enough; /* the walk ends early, with no fault, once this is true */
};

/* A node's first thread lives as long as the node; any other, from its first event to its last. */
static inline int64_t thread_start(const struct node *node, const struct track *track)
{
	return track == node->tracks ? node->start : track->chunks->first;
}

static inline int64_t thread_end(const struct node *node, const struct track *track)
{
	return track == node->tracks ? node->end : track->end;
}

/* A thread's place among the trace's tracks, or NONE if it has none. */
int64_t track_of(const struct trace *, int32_t node, int32_t thread);

/* Every span that opens also closes, inner ones first. -1 with a fault if the walk was interrupted. */
int spans_walk(struct trace *, const struct node *, int64_t from, int64_t until, const struct span_visitor *);
