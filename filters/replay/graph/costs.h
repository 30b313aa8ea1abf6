/* Time summed by node and by place in the code: the form of the replay's results. */
#pragma once

#include "filters/model/paths.h"

/* What a thread does with a moment. The kinds of wait are the patterns that aims-waits(1) defines. */
enum use {
	USE_COMPUTING,
	USE_TRANSFER,	/* in a call and not waiting, unless one of the next four */
	USE_SETUP,	/* initializing, finalizing and spawning; on the critical path, also a node's late start */
	USE_IO,		/* in a call on a file */
	USE_SLEEP,	/* at the place of the computing that it interrupts. A struct cost has it as `slept`. */
	USE_OTHER,	/* in a call that is neither MPI's nor PVM's, and moves nothing */
	USE_THREADING,	/* starting, waking and ending threads' work, and not waiting */
	USE_UNFINISHED, /* in a call that never returned */
	USE_PAUSED,	/* not recorded, after MPI_Pcontrol(0) */
	USE_UNKNOWN,	/* only as a cause: the wait's end is not in the past of its call, so the clocks disagree */
	WAIT_LATE_SENDER,
	WAIT_WRONG_ORDER, /* taken out of WAIT_LATE_SENDER, so that no moment counts twice */
	WAIT_LATE_RECEIVER,
	WAIT_BARRIER,
	WAIT_NXN,
	WAIT_FINALIZE,
	WAIT_LATE_BROADCAST,
	WAIT_EARLY_REDUCE,
	WAIT_EARLY_SCAN,
	WAIT_WINDOW,
	WAIT_FENCE,
	WAIT_LATE_POST,
	WAIT_EARLY_WAIT,
	WAIT_LOCK_CONTENTION,
	WAIT_LATE_TARGET,
	WAIT_THREAD_BARRIER,
	WAIT_THREAD_LOCK,
	WAIT_THREAD_IDLE,  /* in a pool */
	WAIT_THREAD_SLEEP, /* until woken, in a join or for its core: the same name, but no core need be lost */
	USES
};

extern const char *const use_names[USES]; /* "computing", "late-sender", ... */

static inline bool use_is_work(enum use use)
{
	return use == USE_COMPUTING || use == USE_SLEEP;
}

static inline bool use_is_wait(enum use use)
{
	return use >= WAIT_LATE_SENDER;
}

static inline bool use_is_thread_wait(enum use use)
{
	return use >= WAIT_THREAD_BARRIER && use <= WAIT_THREAD_SLEEP;
}

#define TEAM_REGION "omp_parallel" /* the name of the computing in a parallel region */

/* A place in the code. One of:
 *  - a call: its name and site;
 *  - computing in a region: the innermost region's name and site;
 *  - other computing: no name, the site of the call that ends it, and `after`, that of the call before it.
 * A call's site lies outside any wrapper. */
struct code {
	const struct word *name, *site, *after;
};

/* An exchange may make all its calls at one site, as in a wrapper or a loop over neighbours. The gaps between them then
 * have the code of the work between two exchanges. They are those that take less of that code's mean than this. */
enum { GAP_SHARE = 8 };

static inline bool code_has_one_site(struct code code)
{
	return !code.name && code.site && code.site == code.after;
}

struct cost {
	struct cost_key {
		int32_t node;
		uint16_t use;	  /* an enum use */
		uint16_t pattern; /* in causes: the kind of the waits that this held up directly. Else 0. */
		struct code code;
		const struct stack_frame *path; /* only in sampled_of */
	} key;
	int64_t count, time;
	/* In causes: the part of `time` that was not passed on through other nodes' waits.
	 * In the spending on computing: how many of the stretches are only gaps. */
	int64_t direct;
	struct instance {
		int64_t time;	     /* the largest single part of the row's time */
		int64_t from, until; /* when it was. For a cause: from the last synchronization to the wait's end. */
		int64_t peer;	     /* for a wait, the node that ended it; for a cause, the one that waited */
	} worst;
	int64_t slept; /* of computing: the part of `time` that is sleep. It holds others up alike, so most passes join
			  them. */
};

/* The costliest first. */
struct costs {
	const struct cost *rows;
	size_t count;
	int64_t total;
};

#define COSTS_EACH(costs, row) \
	for (const struct cost *row = (costs)->rows; row != (costs)->rows + (costs)->count; row++)

/* A total order, so that the worst instance does not depend on the order of arrival. */
static inline bool instance_is_worse(const struct instance *a, const struct instance *b)
{
	if (a->time != b->time)
		return a->time > b->time;
	if (a->until != b->until)
		return a->until < b->until;
	return a->from != b->from ? a->from < b->from : a->peer < b->peer;
}

static inline void cost_merge(struct cost *sum, const struct cost *part)
{
	sum->count += part->count;
	sum->time = capped_sum(sum->time, part->time);
	sum->direct = capped_sum(sum->direct, part->direct);
	sum->slept = capped_sum(sum->slept, part->slept);
	if (instance_is_worse(&part->worst, &sum->worst))
		sum->worst = part->worst;
}

/* Adds to the row with the same key, in a MAP_OF(struct cost). USE_SLEEP goes to the row of its computing. */
static inline void cost_add(struct map *map, const struct cost *part)
{
	struct cost own = *part;
	own.slept = part->key.use == USE_SLEEP ? part->time : part->slept;
	own.key.use = part->key.use == USE_SLEEP ? USE_COMPUTING : part->key.use;
	cost_merge(MAP_GET(map, struct cost, &own.key), &own);
}

/* For showing: gives the sleep in such a map rows of its own, and sorts it. The second first copies rows into it. */
struct costs costs_split_sleep(struct map *);
struct costs costs_with_sleep(const struct costs *, struct map *);

/* A total order of rows, for qsort. */
int costliest_first(const void *, const void *);

/* Sorts such a map, which keeps owning the rows. */
struct costs costs_of(struct map *);
