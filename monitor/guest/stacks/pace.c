/* A core is slower while its twin is busy, or its clock is turned down, and that looks just like more work. So each
 * sample times a fixed loop, of under a microsecond. The loop is bound by how fast instructions are issued, which
 * suffers more from a twin than most programs do. */
#include <inttypes.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/stacks/sampler.h"

enum { TURNS = 1024, READINGS_MIN = 16, SLOWER_MAX = 32 };

static int64_t all_ticks, readings, least_ticks = INT64_MAX;

static __attribute__((noinline, aligned(64))) int64_t time_loop(void)
{
	uint64_t sum = 0, bits = 0;
	int64_t start = clock_ticks();
	for (uint64_t i = 0; i < TURNS; i++) {
		sum += i;
		bits ^= i;
		__asm__ volatile("" : "+r"(sum), "+r"(bits));
	}
	return clock_ticks() - start;
}

/* An interrupt, or a cold cache, mostly spoils only one of the two. A reading in which the thread was away from
 * its core would outweigh all others, so it is left out, also if it was the first. */
void pace_read(void)
{
	int64_t first = time_loop(), second = time_loop(), ticks = LESSER(first, second);
	int64_t least = __atomic_load_n(&least_ticks, __ATOMIC_RELAXED);
	if (ticks <= 0 || ticks / SLOWER_MAX > least)
		return;
	if (least / SLOWER_MAX > ticks) {
		__atomic_store_n(&all_ticks, 0, __ATOMIC_RELAXED);
		__atomic_store_n(&readings, 0, __ATOMIC_RELAXED);
	}
	__atomic_add_fetch(&all_ticks, ticks, __ATOMIC_RELAXED);
	__atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED);
	if (ticks < least)
		__atomic_store_n(&least_ticks, ticks, __ATOMIC_RELAXED);
}

void pace_note(const char *when)
{
	int64_t ticks = __atomic_exchange_n(&all_ticks, 0, __ATOMIC_RELAXED);
	int64_t count = __atomic_exchange_n(&readings, 0, __ATOMIC_RELAXED);
	if (count < READINGS_MIN || strcmp(when, "finish") != 0)
		return;
	note("cost pace %" PRId64, ticks / count);
	note("cost best-pace %" PRId64, LESSER(__atomic_load_n(&least_ticks, __ATOMIC_RELAXED), ticks / count));
}
