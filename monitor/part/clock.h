/* The monitor's clock. A tick is one of the processor's counter where the kernel trusts it, else a nanosecond. */
#pragma once

#include <sys/time.h>

#include "monitor/base/fault.h"
#include "monitor/part/part.h"

extern UNEXPORTED bool clock_by_counter;

/* Chooses the ticks, once, and returns a number that is the same in just those processes that share this clock. */
uint64_t clock_start(void);

int64_t clock_nanoseconds(void);

/* One moment by each clock. Two readings give the length of a tick. */
struct clock_reading clock_read(void);

/* Where the processor has a counter, the quick way reads no other clock. It may be taken only if clock_is_quick(). */
#ifdef __x86_64__
#define clock_is_quick() LIKELY(clock_by_counter)
#define clock_quick_ticks() ((int64_t)__builtin_ia32_rdtsc())
#define clock_quick_fence() __builtin_ia32_lfence()
#else
#define clock_is_quick() true
#define clock_quick_ticks() clock_nanoseconds()
#define clock_quick_fence() ((void)0)
#endif

static inline int64_t clock_ticks(void)
{
	return clock_is_quick() ? clock_quick_ticks() : clock_nanoseconds();
}

static inline int64_t nanoseconds_in(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * 1000;
}

/* A number that no other process draws. */
uint64_t unique_number(void);

/* Reads the start of a small file into zeroed memory, and leaves room for a NUL. */
bool read_start(const char *path, char *text, size_t size);
