/* The gaps of the trace: where any thread has only totals, all get only totals. What is left are the windows. */
#pragma once

#include "monitor/part/gap.h"
#include "monitor/record/gather/translate.h"
#include "monitor/trace/trace.h"

/* Makes the run's of those that its parts have. */
void gaps_plan(struct run *);

/* Times by which a trace's single events fall into equal shares. */
struct event_shares {
	struct buffer times, gaps;
};

/* -1 with a fault. */
int event_shares_read(struct event_shares *, struct trace *, const struct buffer *gaps);
void event_shares_free(struct event_shares *);

/* Replaces `gaps` with wider ones, whose windows hold about this fraction of those events. */
void gaps_widen(const struct event_shares *, double fraction, struct buffer *gaps);

/* A `gap` line, and the attributes that it has for these totals. */
struct event gap_line(const struct part *, struct period);
void gap_describe(const struct gap *, struct event *line);

/* Gives the gap's lines to `put`, in order: its totals laid end to end, and its counts. Stops with -1 if
 * `put` returns -1. */
int gap_write(const struct gap *, struct translator *, int (*put)(struct event *, void *), void *context);
