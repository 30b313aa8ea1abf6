/* This folder gives calls their paths, and samples the threads. Both walk the stack with an unwinder of our own, since
 * those of the C and C++ runtimes take locks that the interrupted code may hold.
 *
 * A walker is all that one thread needs for that. It is never freed: when its thread ends, the next one gets it. If the
 * track is passed on, it goes with that, so that all samples of a track lie in one stream. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "monitor/guest/core/track.h"
#include "monitor/guest/stacks/paths.h"
#include "monitor/guest/stacks/python.h"
#include "monitor/guest/stacks/unwind.h"

enum { KNOWN_CALL_BITS = 12, KNOWN_CALLS_BYTES = 1 << 20, SIDE_STACK_BYTES = 256 << 10 };

/* How many paths the process may have before a sample, or a call, gets no new one. */
enum { PATHS_FOR_SAMPLES = PROCESS_PATHS_MAX / 4, PATHS_FOR_CALLS = PROCESS_PATHS_MAX / 8 * 5 };

struct stack_walker {
	bool is_busy; /* a signal handler must leave it alone */
	bool is_taken, is_adopted, has_track;
	pid_t tid;
	struct stack_walker *next;
	void (*releasing)(struct stack_walker *);
	struct stream stream;

	struct thread_timer { /* see sampler.c */
		timer_t id;
		bool exists, is_armed, has_paused;
		struct timespec left;  /* while it is not armed */
		bool is_carried;       /* `due` holds, also for the track's next thread */
		int64_t due;	       /* the CPU time of the next sample; between threads, from the next one's start */
		int64_t arrears, paid; /* in periods: see arrears.c */
		int64_t sampled_at;
	} timer;
	struct cpu_reading { /* see idle.c */
		int64_t ticks, outside, nanoseconds, cpu, owed;
	} reading;
	struct fault_reading { /* see resident.c */
		pid_t tid;
		int64_t count, in_kernel;
	} faults;
	struct known_calls { /* see callers.c */
		uint32_t epoch;
		size_t used;
		struct known_call *buckets[1 << KNOWN_CALL_BITS];
		_Alignas(16) char arena[KNOWN_CALLS_BYTES];
	} calls;

	uint64_t frames[2 * WALK_FRAMES_MAX + 1]; /* of a path in the making, innermost first */
	struct python_cache python;
	struct unwinder unwinder;
	char *side_stack; /* of SIDE_STACK_BYTES, for the signal handler */
};

extern PER_THREAD struct stack_walker *this_walker;

/* All that there are, taken or not. The list only grows, at its head. */
extern struct stack_walker *walkers;

/* This thread's, taken if need be. NULL without memory. Not for a signal handler. */
struct stack_walker *walker_get(void);

/* As at the thread's exit. */
void walker_give_up(void);

/* Makes that of a track which the thread has taken over its own. */
void walker_inherit(struct stack_walker *);

/* While it has a track, only that track's threads get it. */
void walker_tie(struct stack_walker *, bool has_track);

/* This thread's, also one that has been adopted for it, or NULL. It takes no lock. */
struct stack_walker *walker_if_any(void);

/* One for another thread, which does not know of it yet. NULL if that has one. */
struct stack_walker *walker_adopt(pid_t);

/* The nanoseconds to a sample, for the streams. */
extern int64_t sample_period;
enum { DEFAULT_SAMPLE_RATE = 250 };

/* A thread's CPU time, as pthread_getcpuclockid makes it. */
static inline clockid_t thread_clock(pid_t tid)
{
	return (clockid_t)(~(unsigned)tid << 3 | 6);
}

/* In nanoseconds. */
static inline int64_t thread_cpu_time(pid_t tid)
{
	struct timespec time = {0};
	clock_gettime(thread_clock(tid), &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* For a new part, and in a forked child. */
void walkers_start(void);
void walkers_forget(void);

/* False if the thread was at work in its walker when a signal came. */
static inline bool walker_enter(struct stack_walker *walker)
{
	if (walker->is_busy)
		return false;
	walker->is_busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static inline void walker_leave(struct stack_walker *walker)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	walker->is_busy = false;
}

/* Fills `frames` with those of the latest walk that belong in a path, from `first` outwards, and gives their count. The
 * monitor's do not. Under Python only those do that the innermost Python frame has called. */
int walker_keep_frames(struct stack_walker *, int first, bool under_python);

/* The path of these frames. Past the limit it is cut to the innermost few, and some way further on PATH_REFUSED. */
uint32_t walker_path(struct stack_walker *, const uint64_t *frames, int count, bool is_whole, uint32_t limit);
