/* Where the receives got their messages that had a wildcard and did not say: MPICH's MPI_Isendrecv, and those that are
 * never seen to end. Each must have taken from a channel that has more sends than known receives. If only one such
 * channel fits, that decides it. Otherwise the counts still bound how far the later receives of each have moved up. */
#pragma once

#include "filters/model/channel.h"
#include "monitor/trace/trace.h"

struct wildcards;

/* Remembered on the trace. NULL with a fault. */
const struct wildcards *wildcards_of(struct trace *);

/* Replaces a wildcard with its channel, if the trace decides that. */
bool wildcards_decide(const struct wildcards *, struct channel *);

/* The same for a line with `wildcard=1`. A view does this first, since a part of a trace decides nothing. -1 with a
 * fault. */
int wildcards_fill_in(struct trace *, struct event *);

struct bounds {
	int64_t least, most;
};

/* How many of a channel's messages have gone to the undecided receives in `posted`, a map of struct channel_count. */
struct bounds wildcards_taken(const struct wildcards *, const struct channel *, const struct map *posted);
