/* What a probe costs depends on the moment: on the clock's rate, and on what shares the core. So it is measured again
 * after each flush, which is when there are many, with real probes whose lines are then taken back. They are of
 * the sort that caused the flush, so the mean has the program's own mix. */
#include <inttypes.h>

#include "monitor/aims.h"
#include "monitor/link/monitor.h"
#include "monitor/probe/notes.h"
#include "monitor/regions/stack.h"

enum { PAIRS = 8, WORK_STEPS = 24, WEIGHED_PROBES = 2 * PAIRS };

extern const struct aims_monitor AIMS_MONITOR;

/* As in the library that programs link: a call that leads to a call through a pointer. */
static const struct aims_monitor *volatile monitor = &AIMS_MONITOR;

static __attribute__((noinline)) int probe_as_linked(int which, const char *text)
{
	return monitor->probe(which, text, ENDS_WITH_NUL, __builtin_return_address(0));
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

ALWAYS_INLINE uint64_t work_in_region(uint64_t number, const char *text, bool by_name)
{
	int scope = probe_as_linked(by_name ? AIMS_PROBE_ENTER : AIMS_PROBE_ROUTINE, text);
	number = work(number);
	if (by_name)
		probe_as_linked(AIMS_PROBE_LEAVE, text);
	else
		unwind_as_linked(scope);
	return number;
}

static int64_t weigh_round(struct regions *regions, const char *text, bool by_name)
{
	uint64_t count = regions->lane->count, number = work_in_region(count, text, by_name);
	int64_t before = ticks_after_work();
	for (int i = 0; i < PAIRS; i++)
		number = work(number);
	int64_t start = ticks_after_work();
	for (int i = 0; i < PAIRS; i++)
		number = work_in_region(number, text, by_name);
	int64_t ticks = GREATER(ticks_after_work() - start - (start - before), 0);
	regions->lane->count = count;
	lane_publish(regions->lane);
	return ticks;
}

/* The middle one of three ignores an interrupt. */
static int64_t weigh(struct regions *regions)
{
	bool by_name = regions->named;
	const char *text = by_name ? regions->named : "weight";
	uint64_t key = by_name ? name_key(text, &(int){ENDS_WITH_NUL}) : (uintptr_t)text;
	struct region nameless = {.treatment = SHOWN};
	struct cached *slot = cache_slot(regions, key), kept = *slot;
	*slot = (struct cached){key, &nameless};
	int64_t a = weigh_round(regions, text, by_name), b = weigh_round(regions, text, by_name),
		c = weigh_round(regions, text, by_name);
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
