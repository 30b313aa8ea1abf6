/* This folder records how threads wait for each other: OpenMP under libgomp and libomp, and POSIX threads.
 *
 * Only waits are calls. What a thread does in a parallel region, in a task or under a lock lies between calls, as any
 * computing does. aims-events(5) has the lines. Nothing here may be used by another thread, unless it says so. */
#pragma once

#include "monitor/guest/core/call.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/hooks/hooks.h"

/* clang-format off */
#define THREAD_NAMES(X) \
	X(omp_parallel) X(omp_idle) X(omp_join) X(omp_barrier) X(omp_taskwait) X(omp_critical) X(omp_atomic) \
	X(omp_set_lock) X(omp_ordered) X(omp_release) \
	X(pthread_start) X(pthread_create) X(pthread_exit) X(pthread_idle) X(pthread_join) X(pthread_barrier_wait) \
	X(pthread_mutex_lock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) X(pthread_mutex_unlock) \
	X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_unlock) \
	X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) \
	X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(futex_wait) X(futex_timedwait) \
	X(pthread_cond_signal) X(pthread_cond_broadcast) X(sem_post) X(futex_wake) X(sched_yield) \
	X(track) X(affinity) X(thread)
/* clang-format on */
#define THREAD_NAME(name) NAME_##name,
enum thread_name { THREAD_NAMES(THREAD_NAME) THREAD_NAME_COUNT, OPENMP_NAMES = NAME_pthread_start };

/* Such lines are never folded, since each thread has its own few anyway. */
static inline bool is_of_a_life(enum thread_name name)
{
	return name >= NAME_pthread_start && name <= NAME_pthread_join;
}

/* A wait of a thread that has nothing to do until others have done their part. */
static inline bool is_of_rest(enum thread_name name)
{
	return name == NAME_pthread_join || name == NAME_pthread_barrier_wait ||
	       (name >= NAME_pthread_cond_wait && name <= NAME_futex_timedwait);
}

enum {
	THREADS_RECORDED = 1024, /* each takes a file or two */
	TEAM_DEPTH = 8,		 /* regions that are nested deeper are not recorded */
	APART = 128, /* so that what a thread writes shares no pair of cache lines with the runtime's heap */
	TINY_NANOSECONDS = 50 * 1000,
	SLOW_CREATION = 4, /* in tiny times: a thread that takes longer to start another has lost its core */
	FOLD_SPAN = 200,   /* a folded line covers so many tiny times at most, so that timelines stay true */
};

struct thread_wait {
	enum thread_name name;
	uintptr_t site;
	struct pairs pairs;
	bool parks; /* it is a pool thread's closing barrier: see team.c */
};

/* A thread's part in a parallel region. */
struct team_member {
	uintptr_t key; /* by which the runtime's wrappers know that a barrier is this team's */
	uintptr_t site;
	int64_t team, size, round;
	bool leads;
};

struct live_thread {
	_Alignas(APART) struct live_track *track;
	struct call *call; /* of `wait`, while that lasts */
	struct thread_wait wait;
	bool busy; /* in the monitor, whose malloc may take a lock of the program's */
	int depth;
	struct team_member members[TEAM_DEPTH];
	struct {
		uint64_t first, end; /* ordinals of the lines */
		int64_t latest;
		int credit;
	} run; /* of folded waits */
	struct {
		uint64_t region,
			fold;	    /* ordinals, plus one: of the latest region's first line, and of the folded one */
		int64_t open_until; /* a fork before this time folds the latest region */
		int credit;
	} burst;		   /* of folded regions */
	uint64_t displaced;	   /* the ordinal, plus one, of the latest line in which it was long without its core */
	int64_t teams, first_team; /* how many it has led, and from where they are numbered */
	unsigned posters_up;	   /* a bit for each of its posters whose region is running: see team.h */
	unsigned first_poster;
	int cores, first_core; /* as the track's latest `def affinity` has them */
	uint32_t name;
	pid_t tid;
	bool in_team;
	/* For other threads. */
	struct live_thread *next; /* of all that there have been */
	uint64_t parked_line;
	int64_t parked;
	bool is_heir;	  /* it has taken its track over, which keeps the name of its first thread */
	bool is_unsummed; /* queueing.h is to count it, and has not yet */
};

extern struct live_thread *all_threads;
extern PER_THREAD struct live_thread *this_thread;
extern UNEXPORTED uint32_t thread_labels;
extern UNEXPORTED int64_t tiny_ticks;
extern int64_t work_begun; /* the ticks at the end of initializing, or 0 */
extern const struct hook_set gomp_hooks, ompt_hooks, pthread_hooks, futex_hooks;

/* Makes this thread's record, or gives NULL. A library's own thread gets one only to work `for_team`. */
struct live_thread *thread_make(bool for_team);

/* NULL unless the thread is in the program's own code, and that is being recorded. */
static inline struct live_thread *thread_ready(void)
{
	struct live_thread *thread = this_thread ?: thread_make(false);
	return LIKELY(thread && !thread->busy && !thread->track->depth && !(probe.mode & MODE_PAUSED)) ? thread : NULL;
}

/* False if thread_ready would give NULL for sure. It allocates nothing. */
bool thread_may_be_ready(void);

/* For the threads' source. */
void pthreads_begin_creation(const struct thread_birth *);
void pthreads_end_creation(void);

/* Writes which cores the thread may run on, unless its track says so already. */
void thread_define_affinity(struct live_thread *);

/* The monitor's code, and libomp's. */
extern UNEXPORTED struct extent monitor_code, runtime_code;

static inline bool lies_in(struct extent code, uintptr_t address)
{
	return address - code.start < code.end - code.start;
}

static inline uint64_t next_ordinal(const struct live_track *track)
{
	return track->ordinal + track->count;
}

/* NULL once it has been flushed. */
static inline struct line *line_numbered(const struct live_track *track, uint64_t ordinal)
{
	return ordinal - track->ordinal < track->count ? &track->live->lines[ordinal - track->ordinal] : NULL;
}

enum { CREDIT_NEEDED = 256, CREDIT_MAX = 512, LONG_COSTS = 4 };

/* Folding begins once many things in a row have been tiny, and a few long ones do not end it. Those count by their
 * length: a step that spends its time in one long region makes few lines, whatever tiny ones it has besides. */
static inline bool earns_folding(int *credit, int64_t ticks)
{
	*credit = ticks < tiny_ticks ? LESSER(*credit + 1, CREDIT_MAX)
				     : (int)GREATER(*credit - ticks / GREATER(tiny_ticks, 1) * LONG_COSTS, 0);
	return ticks < tiny_ticks && *credit >= CREDIT_NEEDED;
}
