/* Tries a mutex. glibc's pthread_mutex_trylock is slower than its pthread_mutex_lock, by more than all that we add. So
 * one of the default kind is taken here, once the thread has seen that this leaves the bytes that glibc leaves. */
#pragma once

#include <pthread.h>

#include "monitor/guest/core/call.h"

/* The thread's id if it may take mutexes itself, NONE if not, and 0 until it has tried. A forked child zeroes it. */
extern PER_THREAD pid_t mutex_taker;

int mutex_try_by_libc(pthread_mutex_t *);

ALWAYS_INLINE int mutex_take(pthread_mutex_t *mutex, pid_t taker)
{
	if (!__atomic_compare_exchange_n(&mutex->__data.__lock, &(int){0}, 1, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return EBUSY;
	mutex->__data.__owner = taker;
	mutex->__data.__nusers++;
	return 0;
}

/* Of one that the thread holds: whether unlocking it will ask the kernel to wake another. */
ALWAYS_INLINE bool mutex_is_contended(const pthread_mutex_t *mutex)
{
	return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 2;
}

/* As pthread_mutex_trylock. */
ALWAYS_INLINE int mutex_try(pthread_mutex_t *mutex)
{
	pid_t taker = mutex_taker;
	return LIKELY(taker > 0 && !mutex->__data.__kind) ? mutex_take(mutex, taker) : mutex_try_by_libc(mutex);
}
