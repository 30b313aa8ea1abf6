/* Threads that share a core take turns on it. One that wakes another often loses the core to it at once, and when it
 * gets the core back, what it was about to wait for is done. That time is a wait, but lies in no waiting call.
 *
 * So each thread marks its core as it begins or ends a wait. A new mark shows that another has had the core. */
#pragma once

#include <sched.h>

#include "monitor/guest/core/call.h"

enum { MARKED_CORES = 512 };

extern struct core_mark {
	_Alignas(64) unsigned count;
	int yielders; /* the threads that have given the core away, and wait to get it back */
} core_marks[MARKED_CORES];

struct core_turn {
	struct core_mark *mark;
	unsigned count;
	int64_t start; /* in ticks */
};

static inline struct core_turn core_mark(void)
{
	KEEP_ERRNO;
	struct core_mark *mark = &core_marks[(unsigned)sched_getcpu() % MARKED_CORES];
	unsigned count = __atomic_load_n(&mark->count, __ATOMIC_RELAXED) + 1;
	__atomic_store_n(&mark->count, count, __ATOMIC_RELAXED);
	return (struct core_turn){mark, .count = count};
}

/* Before a call in which the thread may lose its core. */
static inline struct core_turn turn_begin(void)
{
	struct core_turn turn = core_mark();
	turn.start = clock_ticks();
	return turn;
}

static inline bool turn_is_lost(struct core_turn turn)
{
	return __atomic_load_n(&turn.mark->count, __ATOMIC_RELAXED) != turn.count;
}
