#include "monitor/guest/regions/heartbeat.h"

#include <pthread.h>
#include <time.h>

#include "monitor/guest/core/probe.h"
#include "monitor/guest/regions/signals.h"

enum { BEATS_KEPT = 2048 };

int64_t heartbeat_ticks;

static int64_t beats[BEATS_KEPT];
static uint64_t beat_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int users;
static bool running;

/* The thread must end with its last user, or a process whose threads all call pthread_exit would live for ever. */
static bool goes_on(void)
{
	pthread_mutex_lock(&lock);
	bool wanted = running = users > 0;
	pthread_mutex_unlock(&lock);
	return wanted;
}

static void *beat(void *unused)
{
	pthread_setname_np(pthread_self(), "aims-heartbeat");
	while (goes_on()) {
		nanosleep(&(struct timespec){.tv_nsec = HEARTBEAT_NANOSECONDS}, NULL);
		int64_t now = clock_ticks();
		__atomic_store_n(&beats[beat_count % BEATS_KEPT], now, __ATOMIC_RELAXED);
		__atomic_store_n(&beat_count, beat_count + 1, __ATOMIC_RELEASE);
		__atomic_store_n(&heartbeat_ticks, now, __ATOMIC_RELEASE);
	}
	return unused;
}

int64_t heartbeat_after(int64_t ticks)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	uint64_t count = __atomic_load_n(&beat_count, __ATOMIC_ACQUIRE);
	int64_t after = ticks;
	for (uint64_t back = 1; back < BEATS_KEPT; back++) {
		int64_t earlier = __atomic_load_n(&beats[(count - back) % BEATS_KEPT], __ATOMIC_RELAXED);
		if (earlier <= ticks)
			return after;
		after = earlier;
	}
	return ticks;
}

void heartbeat_forget(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	users = 0;
	running = false;
}

bool heartbeat_join(void)
{
	KEEP_ERRNO;
	HOLD_SIGNALS; /* which the new thread inherits */
	pthread_mutex_lock(&lock);
	pthread_t thread;
	if (!running && pthread_create(&thread, NULL, beat, NULL) == 0) {
		pthread_detach(thread);
		running = true;
	}
	bool joined = running;
	users += joined;
	pthread_mutex_unlock(&lock);
	return joined;
}

void heartbeat_leave(void)
{
	pthread_mutex_lock(&lock);
	users--;
	pthread_mutex_unlock(&lock);
}
