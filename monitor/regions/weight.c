/* What a probe costs depends on the moment: on the clock's rate, and on what shares the core. So it is measured again
 * after each flush, which is when there are many, with real probes whose lines are then taken back. */
#include <inttypes.h>

#include "monitor/aims.h"
#include "monitor/link/monitor.h"
#include "monitor/probe/notes.h"
#include "monitor/regions/regions.h"

enum { PAIRS = 8, WEIGHED_PROBES = 2 * PAIRS };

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

static int64_t weigh_round(struct regions *regions, const char *text)
{
	uint64_t count = regions->lane->count;
	unwind_as_linked(probe_as_linked(text));
	int64_t before = clock_ticks(), start = clock_ticks();
	for (int i = 0; i < PAIRS; i++)
		unwind_as_linked(probe_as_linked(text));
	int64_t ticks = clock_ticks() - start - (start - before);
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
