/* POSIX threads and semaphores. A lock is tried first, and a release has a line only if some thread waits, so neither
 * costs a line or a reading of the clock without contention. */
#include <semaphore.h>

#include "monitor/guest/threads/mutex.h"
#include "monitor/guest/threads/waits.h"

/* Each takes an object, and at most three more integers or pointers. */
typedef int pthread_entry(void *, void *, void *, void *);

struct pthread_call {
	pthread_entry *real;
	enum thread_name name;
	uintptr_t site;
	void *object, *a, *b, *c;
};

/* clang-format off */
#define LOCKS(X) \
	X(pthread_mutex_lock, mutex_try) \
	X(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock) X(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)
#define TIMED_LOCKS(X) \
	X(pthread_mutex_timedlock, mutex_try) X(pthread_mutex_clocklock, mutex_try)
#define RELEASES(X) \
	X(pthread_mutex_unlock, may_wake) X(pthread_rwlock_unlock, is_awaited) X(pthread_cond_signal, is_awaited) \
	X(pthread_cond_broadcast, is_awaited) X(sem_post, is_awaited)
#define WAITS(X) \
	X(pthread_cond_wait, await_signal) X(pthread_cond_timedwait, await_signal) \
	X(pthread_cond_clockwait, await_signal) X(pthread_join, await) X(pthread_barrier_wait, await_barrier) \
	X(sem_wait, await_post) X(sem_timedwait, await_post) X(sem_clockwait, await_post)

#define REAL(name, ...) static void *real_##name;
LOCKS(REAL) TIMED_LOCKS(REAL) RELEASES(REAL) WAITS(REAL);
/* clang-format on */

static int run(const struct pthread_call *call)
{
	return call->real(call->object, call->a, call->b, call->c);
}

static __attribute__((noinline)) int await(const struct pthread_call *call)
{
	struct live_thread *thread = await_begin(call->name, call->site, call->object);
	int result = run(call);
	await_end(thread, call->object);
	return result;
}

void pthreads_begin_creation(const struct thread_birth *birth)
{
	if (!birth->is_inner)
		wait_note(NAME_pthread_create, birth->site, object_pairs(birth->number));
}

void pthreads_end_creation(void)
{
	if (this_thread && this_thread->wait.name == NAME_pthread_create)
		wait_note_end(this_thread);
}

static int await_signal(const struct pthread_call *call)
{
	if (is_awaited(call->a))
		release_note(NAME_pthread_mutex_unlock, call->site, (uintptr_t)call->a, clock_ticks());
	return await(call);
}

/* It only looks, since a try would neither act on a cancellation nor refuse a bad time limit. One that another process
 * may post is no matter between threads: since 2.21 glibc marks that in this word. */
static int await_post(const struct pthread_call *call)
{
	enum { IS_SHARED = 2 };
	int posts = 0;
	sem_getvalue(call->object, &posts);
	return posts > 0 || ((const int *)call->object)[IS_SHARED] ? run(call) : await(call);
}

/* Since 2.23 glibc keeps the arrivals so far and the barrier's size in these two words. The last to arrive is
 * its serial thread, which waits for nobody, but may lose its core as it wakes the others. */
static int await_barrier(const struct pthread_call *call)
{
	enum { ARRIVALS = 0, SIZE = 2 };
	const unsigned *words = call->object;
	struct pairs pairs = object_pairs((uintptr_t)call->object);
	pairs_add(&pairs, KEY_SIZE, words[SIZE]);
	pairs_add(&pairs, KEY_ROUND, __atomic_load_n(&words[ARRIVALS], __ATOMIC_RELAXED) / GREATER(words[SIZE], 1));
	struct live_thread *thread = wait_note(call->name, call->site, pairs);
	struct core_turn turn = turn_begin();
	int result = run(call);
	if (thread && result == PTHREAD_BARRIER_SERIAL_THREAD && turn_is_lost(turn)) {
		wait_note_end_at(thread, turn.start);
		release_end(NAME_futex_wake, call->site, 0, turn);
		return result;
	}
	core_mark();
	wait_note_end(thread);
	return result;
}

static __attribute__((noinline)) int release(pthread_entry *real, enum thread_name name, uintptr_t site, void *object)
{
	bool was_awaited = is_awaited(object);
	struct core_turn turn = turn_begin();
	int result = real(object, NULL, NULL, NULL);
	if (was_awaited || turn_is_lost(turn))
		release_end(name, site, (uintptr_t)object, turn);
	return result;
}

#define THE_CALL(name) (&(struct pthread_call){real_##name, NAME_##name, CALLER(), object, a, b, c})

static __attribute__((noinline)) int await_lock(pthread_entry *real, enum thread_name name, uintptr_t site,
						void *object)
{
	return await(&(struct pthread_call){real, name, site, .object = object});
}

/* These are called far more often than any other, so they keep nothing but the lock across the try. */
#define LOCK(name, try) \
	static int wrap_##name(void *object) \
	{ \
		int result = try(object); \
		return UNLIKELY(result == EBUSY) ? await_lock(real_##name, NAME_##name, CALLER(), object) : result; \
	}
LOCKS(LOCK)

#define TIMED_LOCK(name, try) \
	static int wrap_##name(void *object, void *a, void *b, void *c) \
	{ \
		int result = try(object); \
		return UNLIKELY(result == EBUSY) ? await(THE_CALL(name)) : result; \
	}
TIMED_LOCKS(TIMED_LOCK)

/* A thread that a condition has woken waits for the mutex inside libc, and so is not in its crowd. */
static inline bool may_wake(const pthread_mutex_t *mutex)
{
	return is_awaited(mutex) || mutex_is_contended(mutex);
}

#define RELEASE(name, wakes) \
	static int wrap_##name(void *object) \
	{ \
		return UNLIKELY(wakes(object)) ? release(real_##name, NAME_##name, CALLER(), object) \
					       : ((int (*)(void *))real_##name)(object); \
	}
RELEASES(RELEASE)

#define WAIT(name, how) \
	static int wrap_##name(void *object, void *a, void *b, void *c) \
	{ \
		return how(THE_CALL(name)); \
	}
WAITS(WAIT)

#define HOOK(name, ...) {#name, wrap_##name, &real_##name},
static const struct hook hooks[] = {LOCKS(HOOK) TIMED_LOCKS(HOOK) RELEASES(HOOK) WAITS(HOOK)};

const struct hook_set pthread_hooks = {HOOK_EXPORTS_LATE, libc_marks, hooks, COUNT(hooks)};
