/* A clock that costs one load to read. A throttled probe has no time for a real one, yet must notice a long entry.
 *
 * A thread of ours sleeps, and notes the ticks about once a millisecond. It takes no signals, and runs only while a
 * thread that has throttled a region lives. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HEARTBEAT_NANOSECONDS = 1000000 };

extern int64_t heartbeat_ticks;

/* The ticks of the latest beat. */
static inline int64_t heartbeat_latest(void)
{
	return __atomic_load_n(&heartbeat_ticks, __ATOMIC_RELAXED);
}

/* The first beat after `ticks`, of which there must be one. If that is seconds ago and forgotten, `ticks` itself. */
int64_t heartbeat_after(int64_t ticks);

/* It beats from the first join to the last leave. False if no thread can be started. Not for a signal handler. */
bool heartbeat_join(void);
void heartbeat_leave(void);
void heartbeat_forget(void);
