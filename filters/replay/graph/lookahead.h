/* Computing is known by the call that ends it. Where a sleep or a call on a file interrupts it, that call is yet to be
 * read: a second scan of the track finds it. */
#pragma once

#include "monitor/trace/trace.h"

/* Zeroed is unused. */
struct lookahead {
	struct scan *scan;
	int64_t line;	       /* the reader's, when it last asked */
	struct event next;     /* it has no name and no site at the track's end */
	int64_t sleeps, slept; /* before it, since the line of its sort before: how many, and how long */
};

/* The track's first call, `enter` or `leave` after `time` that is not aside (calls.h). Times must not fall. */
const struct event *look_ahead(struct lookahead *, struct trace *, const struct track *, int64_t time, int64_t line);

void lookahead_close(struct lookahead *);
