/* The lines of a wait, and of the release that ends another thread's. */
#pragma once

#include <pthread.h>

#include "monitor/base/hash.h"
#include "monitor/guest/threads/thread.h"
#include "monitor/guest/threads/turns.h"

static inline void cancelling_restore(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

static inline int cancelling_stop(void)
{
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}
/* Until the end of the block. Writing a file is a cancellation point, and taking a lock must not become one. */
#define KEEP_FROM_CANCELLING \
	__attribute__((cleanup(cancelling_restore), unused)) const int cancelling = cancelling_stop()

/* A function that ends in a call jumps to it, and then seems to call from the code that ran the function. */
static inline uintptr_t site_in_program(const struct live_thread *thread, uintptr_t site)
{
	if (!lies_in(monitor_code, site) && !lies_in(runtime_code, site))
		return site;
	return thread->depth ? thread->members[thread->depth - 1].site : 0;
}

/* As call_push and call_stamp, for a thread that is ready. It is `busy` before the first, and until the second. The
 * call outlives our frame, and is never taken for one that a longjmp has left. */
ALWAYS_INLINE struct call_opening wait_push(struct live_thread *thread, enum thread_name name, uintptr_t site)
{
	struct call_opening opening = {0, thread_labels + name, site, UINTPTR_MAX};
	thread->wait.name = name;
	thread->wait.site = site;
	call_push(thread->track, opening);
	return opening;
}

ALWAYS_INLINE struct call *wait_stamp(struct live_thread *thread, struct call_opening opening, int64_t now)
{
	struct call *call = thread->call = call_stamp(thread->track, opening, now);
	thread->busy = false;
	return call;
}

/* Opens the call of `thread->wait`, and leaves it to the caller to run. The thread must be ready. */
struct call *wait_open(struct live_thread *);

/* Gives the thread, so that `wait_end(wait_begin(thread_ready(), ...))` works. Both take NULL. */
struct live_thread *wait_begin(struct live_thread *, enum thread_name, uintptr_t site, struct pairs);
void wait_end(struct live_thread *);

/* Ends the open call, if there is one, and never folds it. */
ALWAYS_INLINE void wait_finish(struct live_thread *thread)
{
	struct call *call = thread->call;
	if (!call)
		return;
	thread->call = NULL;
	call_return(call);
	call_finish(call);
}

/* For a wait that is known to be one only afterwards. It began at `start`, and ends now. */
void wait_past(struct live_thread *, enum thread_name, uintptr_t site, uintptr_t object, int64_t start);

/* A call of no length at `time`, which lets those go that wait for the object, if it is not 0. */
void release_line(struct live_thread *, enum thread_name, uintptr_t site, uintptr_t object, int64_t time);

/* The same for wrappers of a library that may be called from anywhere. They do nothing where recording is not safe, and
 * are no points of cancellation. */
struct live_thread *wait_note(enum thread_name, uintptr_t site, struct pairs);
void wait_note_end(struct live_thread *);
void wait_note_end_at(struct live_thread *, int64_t time); /* which is past. It takes no NULL. */
void release_note(enum thread_name, uintptr_t site, uintptr_t object, int64_t time);

/* After a release. If the thread has lost its core there, the line lasts until now. */
void release_end(enum thread_name, uintptr_t site, uintptr_t object, struct core_turn);

/* After a yield that has given the core away. */
void yield_note(uintptr_t site, int64_t start);

/* When the thread ran out of work: `now`, unless it has only just got its core back. The line in which it lost that is
 * then left with no length, and the caller's line must cover the time. */
int64_t rest_start(struct live_thread *, int64_t now);

/* Likewise, and meanwhile the thread is in the object's crowd. One that is cancelled stays there, which costs only
 * needless lines. Its call ends with its track. */
struct live_thread *await_begin(enum thread_name, uintptr_t site, const void *object);
void await_end(struct live_thread *, const void *object);

/* A number that stands for the object, and does not give its address away. */
static inline struct pairs object_pairs(uintptr_t object)
{
	return (struct pairs){{KEY_OBJECT}, {(int64_t)(hash_with(probe.part, object) >> 33)}};
}

/* What is known of the objects whose addresses fall together here. Any thread may use it. */
struct crowd {
	_Alignas(64) int count; /* of the threads that wait; for a lock that cannot be tried, with its holder */
	int64_t acquired;	/* under OMPT: when one last got such a lock after a wait */
};

enum { CROWD_BITS = 9 };
extern struct crowd crowds[1 << CROWD_BITS];

static inline struct crowd *crowd_of(const volatile void *object)
{
	return &crowds[hash_place((uintptr_t)object, CROWD_BITS)];
}

/* Gives the count before. */
static inline int crowd_add(const volatile void *object, int step)
{
	return __atomic_fetch_add(&crowd_of(object)->count, step, __ATOMIC_RELAXED);
}

static inline bool is_awaited(const volatile void *object)
{
	return __atomic_load_n(&crowd_of(object)->count, __ATOMIC_RELAXED) > 0;
}
