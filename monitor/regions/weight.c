/* What a probe costs depends on the moment: on the clock's rate, and on what shares the core. So it is measured again
 * after each flush, which is when there are many, with real probes whose lines are then taken back. */
#include <inttypes.h>

#include "monitor/aims.h"
#include "monitor/link/monitor.h"
#include "monitor/probe/notes.h"
#include "monitor/regions/stack.h"

enum { PAIRS = 8, WORK_STEPS = 24, WEIGHED_PROBES = 2 * PAIRS };

extern const struct aims_monitor AIMS_MONITOR;

/* As in the library that programs link: a call that leads to a call through a pointer. */
static const struct aims_monitor *volatile monitor = &AIMS_MONITOR;

static __attribute__((noinline)) int probe_as_linked(const char *text)
{
	return monitor->probe(AIMS_PROBE_ROUTINE, text, ENDS_WITH_NUL, __builtin_return_address(0));
}

static __attribute__((noinline)) void unwind_as_linked(int scope)
{
	monitor->unwind(scope);
}

/* Part of a probe runs beside the start of its region's work, so probes around nothing would seem too dear. */
static __attribute__((noinline)) uint64_t work(uint64_t number)
{
	for (int i = 0; i < WORK_STEPS; i++) {
		number *= number + 1;
		__asm__ volatile("" : "+r"(number));
	}
	return number;
}

static int64_t weigh_round(struct regions *regions, const char *text)
{
	uint64_t count = regions->lane->count, number = work(count);
	unwind_as_linked(probe_as_linked(text));
	int64_t before = ticks_after_work();
	for (int i = 0; i < PAIRS; i++)
		number = work(number);
	int64_t start = ticks_after_work();
	for (int i = 0; i < PAIRS; i++) {
		int scope = probe_as_linked(text);
		number = work(number);
		unwind_as_linked(scope);
	}
	int64_t ticks = GREATER(ticks_after_work() - start - (start - before), 0);
	regions->lane->count = count;
	lane_publish(regions->lane);
	return ticks;
}

/* The middle one of three ignores an interrupt. */
static int64_t weigh(struct regions *regions)
{
	static const char text[] = "weight";
	struct region nameless = {.treatment = SHOWN};
	struct cached *slot = cache_slot(regions, (uintptr_t)text), kept = *slot;
	*slot = (struct cached){(uintptr_t)text, &nameless};
	int64_t a = weigh_round(regions, text), b = weigh_round(regions, text), c = weigh_round(regions, text);
	*slot = kept;
	return GREATER(LESSER(a, b), LESSER(GREATER(a, b), c));
}

/* The probe that caused the flush is half done: its frame, just above the others, and its claim must survive. */
void regions_weigh(struct regions *regions)
{
	struct lane *lane = regions->lane;
	if (probe.mode & (MODE_PAUSED | MODE_SUMMARY) || regions->depth + 2 > regions->capacity)
		return;
	KEEP_ERRNO;
	int64_t start = clock_ticks(), paused = lane->pause_ticks;
	bool busy = regions->busy;
	regions->frames[regions->depth++].leaving = false;
	regions->busy = false;
	lane->pause_ticks = 0;
	regions->weight += weigh(regions);
	regions->busy = busy;
	regions->depth--;
	lane->pause_ticks = paused;
	int64_t weighings = ++regions->weighings;
	if (!(weighings & (weighings - 1)) && (weighings > 1 || !lane->thread))
		note("cost region %" PRId64, (regions->weight / weighings + PAIRS) / WEIGHED_PROBES);
	lane_paused(lane, start);
}
