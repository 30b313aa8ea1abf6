/* A trace as points and ties (see record.h): what every pass of the replay reads. */
#pragma once

#include "filters/replay/activities.h"
#include "filters/replay/analysis.h"
#include "filters/replay/tape.h"

struct graph {
	struct share share;
	struct tapes *tapes; /* every node has a point at its start, and one at its end */
	struct activities activities;
	/* These are of the whole trace, on every rank. */
	struct coverage coverage;
	int64_t quickest; /* the least time that a message took, of those that do not go backward; else TIME_MAX */
	int64_t probe_time, flush_time; /* the monitor's, by its own account, summed over threads */
};

/* NULL with a fault. */
struct graph *graph_make(struct trace *, const struct crew *);
void graph_free(struct graph *);

/* For one process. It is remembered on the trace. */
const struct graph *graph_of(struct trace *);

static inline const struct activity *point_activity(const struct graph *graph, const struct record *point)
{
	return activity_at(&graph->activities, (size_t)point->activity);
}

/* A send's end is tied to the post of its receive whether or not it waited for it. Other ties always hold. */
static inline bool tie_held(const struct record *tie)
{
	return tie->use != WAIT_LATE_RECEIVER || (tie->flags & TIE_HELD);
}

static inline bool tie_of_message(const struct record *tie)
{
	return tie->use == WAIT_LATE_SENDER || tie->use == WAIT_LATE_RECEIVER;
}

/* The key of a need's latest give. */
static inline uint64_t tie_source(const struct record *need)
{
	return need->key + (tie_of_message(need) ? 0 : (uint64_t)need->key_step);
}

struct wait {
	const struct record *need;
	int64_t from, until;
};

/* The waits in a step's stretch, in time order: at most one for senders, then one for anything later. */
int step_waits(const struct step *, struct wait waits[2]);
