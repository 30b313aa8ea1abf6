/* This folder turns events into the graph. aimsfs-internals(7) has an overview of the replay.
 *
 * A trace as points and edges (see ../engine/record.h): what every pass of the replay reads. */
#pragma once

#include "filters/replay/engine/tape.h"
#include "filters/replay/graph/activities.h"

/* What the replay could pair, and what it had to leave out. */
struct coverage {
	int64_t messages, collectives;	   /* paired; a collective counts once for each member */
	int64_t lone_sends, lone_receives; /* without a partner */
	int64_t unrecorded;		   /* those of them whose partner was not recorded */
	int64_t lone_collectives;	   /* parts in collectives, and in window epochs, that lack a member */
	int64_t unfinished;		   /* calls that never returned */
	int64_t backward;		   /* messages and collectives that end before their cause begins */
	int64_t pool_threads;		   /* each node's largest team, less its leader */
};

struct graph {
	struct partition partition;
	struct tapes *tapes; /* every track has a point at its node's start, and one at its end */
	struct activities activities;
	struct paths paths; /* those that this rank's nodes define */
	/* These are of the whole trace, on every rank. */
	struct coverage coverage;
	int64_t quickest; /* the least time that a message took, of those that do not go backward; else TIME_MAX */
	int64_t probe_time, flush_time; /* the monitor's, by its own account, summed over threads */
};

/* NULL with a fault. */
struct graph *graph_make(struct trace *, const struct group *);
void graph_free(struct graph *);

/* For one process. It is remembered on the trace. */
const struct graph *graph_of(struct trace *);

/* How many threads make that one. */
size_t graph_threads(const struct trace *);

/* Calls `pass` on as many threads as are worth it, each a rank with its part of that graph. -1 with a fault.
 * It is for a pass that takes each track alone: where one track waits for another, a busy host would stall them all. */
int graph_share_out(const struct graph *, int (*pass)(const struct graph *part, void *context), void *context);

static inline const struct activity *point_activity(const struct graph *graph, const struct record *point)
{
	return activity_at(&graph->activities, (size_t)point->activity);
}

/* A send's end has an edge from the post of its receive whether or not it waited for it. Other edges always hold. */
static inline bool edge_held(const struct record *edge)
{
	return !(edge->flags & EDGE_HANDSHAKE) || (edge->flags & EDGE_HELD);
}

enum {
	STALL_MIN = 10000, /* nanoseconds: a call that is idle for less may have met another's by chance */
	PROMPT_SHARE = 4,  /* a call ends promptly within this fraction of its wait */
};

/* Whether a call that had all else from `ready` on was plainly held until `given`. */
static inline bool ends_promptly(int64_t ready, int64_t given, int64_t end)
{
	return given > ready && given - ready >= STALL_MIN && (given - ready) / PROMPT_SHARE >= end - given;
}

/* Keeps the points, and the edges that hold. Of a small message that is half. */
extern const struct sieve holding_edges;

static inline bool edge_of_message(const struct record *edge)
{
	return edge->flags & (EDGE_DATA | EDGE_HANDSHAKE);
}

/* Whether the edge's data ends up at its target. That of a probe only looks. */
static inline bool edge_delivers(const struct record *edge)
{
	return (edge->flags & (EDGE_DATA | EDGE_PROBE)) == EDGE_DATA;
}

/* The target of a step that starts its track, or keeps it in order; or NULL. It comes before all others. */
static inline const struct record *step_follows(const struct step *step)
{
	const struct record *edge = step->point + 1;
	return step_has_target(step) && edge->flags & (EDGE_STARTS | EDGE_ORDERS) ? edge : NULL;
}

/* Whether the point keeps its distance from that target's source, and its stretch has no length of its own. */
static inline bool point_follows(const struct record *point)
{
	return point->activity == ACTIVITY_IDLE || point->flags & POINT_FOLLOWS;
}

/* Whether the target may have waited for nothing but its core, which the source's thread had taken. */
static inline bool edge_is_for_core(const struct record *target)
{
	return target->use == WAIT_THREAD_SLEEP && target->partners && !(target->flags & EDGE_CERTAIN);
}

/* The key of a target's latest source. */
static inline uint64_t edge_source(const struct record *target)
{
	return target->key + (edge_of_message(target) ? 0 : (uint64_t)target->key_step);
}

struct wait {
	const struct record *target;
	int64_t from, until;
};

/* The waits in a step's stretch, in time order: at most one for data, then one for anything later. */
static inline int step_waits(const struct step *step, struct wait waits[2])
{
	const struct record *point = step->point, *data = NULL, *other = NULL;
	if (!(point->flags & POINT_IN_CALL))
		return 0;
	STEP_EACH (step, edge) {
		if (edge->type != RECORD_TARGET || edge->given <= point->since || !use_is_wait(edge->use) ||
		    !edge_held(edge))
			continue;
		if (edge->flags & EDGE_DATA)
			data = !data || edge->given > data->given ? edge : data;
		else
			other = !other || edge->given > other->given ? edge : other;
	}
	int count = 0;
	int64_t from = point->since, until;
	if (data && (until = LESSER(data->given, point->time)) > from) {
		waits[count++] = (struct wait){data, from, until};
		from = until;
	}
	if (other && (until = LESSER(other->given, point->time)) > from)
		waits[count++] = (struct wait){other, from, until};
	return count;
}
