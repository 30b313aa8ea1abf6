/* The monitor's clock. A tick is one of the processor's counter where the kernel trusts it, else a nanosecond. */
#pragma once

#include <sys/time.h>

#include "monitor/part/part.h"

/* For a variable of the hot path. It spares each use a look into the table of a shared library. */
#define UNEXPORTED __attribute__((visibility("hidden")))

extern UNEXPORTED bool clock_by_counter;

/* Chooses the ticks, once, and returns a number that is the same in just those processes that share this clock. */
uint64_t clock_start(void);

int64_t clock_nanoseconds(void);

/* One moment by each clock. Two readings give the length of a tick. */
struct clock_reading clock_read(void);

static inline int64_t clock_ticks(void)
{
#ifdef __x86_64__
	if (__builtin_expect(clock_by_counter, 1))
		return (int64_t)__builtin_ia32_rdtsc();
#endif
	return clock_nanoseconds();
}

static inline int64_t nanoseconds_in(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * 1000;
}

/* A number that no other process draws. */
uint64_t unique_number(void);

/* Reads the start of a small file into zeroed memory, and leaves room for a NUL. */
bool read_start(const char *path, char *text, size_t size);
