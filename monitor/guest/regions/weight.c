/* What a probe costs depends on the moment: on the clock's rate, and on what shares the core. So it is measured again
 * after each flush, which is when there are many, with real probes whose lines are then taken back. They are of
 * the sort that caused the flush, so the mean has the program's own mix. Throttled probes are measured likewise, at
 * some of the beats that fall inside them. */
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/link/aims.h"
#include "monitor/guest/link/monitor.h"
#include "monitor/guest/regions/stack.h"

/* Fewer pairs end before the processor has learned their branches. */
enum { PAIRS = 40, THROTTLED_PAIRS = 100, WORK_STEPS = 48, NOTE_AFTER_SHARE = 16 };
enum { WEIGHED_LINES = 3 * (PAIRS + 1) };

extern const struct aims_monitor AIMS_MONITOR;

/* As in the library that programs link: a call that leads to a call through a pointer. */
static const struct aims_monitor *volatile monitor = &AIMS_MONITOR;
static volatile bool is_active = true;

static __attribute__((noinline)) int probe_as_linked(int which, const char *text)
{
	return monitor->probe(which, text, ENDS_WITH_NUL, __builtin_return_address(0));
}

static __attribute__((noinline)) void unwind_as_linked(int scope)
{
	monitor->unwind(scope);
}

/* Part of a probe runs beside the start of its region's work, so probes around nothing would seem too dear. It is no
 * loop, whose end the processor might foresee without probes, and not with them. */
ALWAYS_INLINE uint64_t work(uint64_t number)
{
#pragma GCC unroll 64
	for (int i = 0; i < WORK_STEPS; i++) {
		number *= number + 1;
		__asm__ volatile("" : "+r"(number));
	}
	return number;
}

static __attribute__((noinline)) uint64_t bare_routine(uint64_t number)
{
	return work(number);
}

ALWAYS_INLINE uint64_t pass_region(uint64_t number, const char *text, bool by_name, bool works)
{
	int scope = probe_as_linked(by_name ? AIMS_PROBE_ENTER : AIMS_PROBE_ROUTINE, text);
	number = works ? bare_routine(number) : number;
	if (by_name)
		probe_as_linked(AIMS_PROBE_LEAVE, text);
	else
		unwind_as_linked(scope);
	return number;
}

/* As aims.h expands. Without its tests and jumps a named pair weighs over a nanosecond too little. With them, that of a
 * routine weighs as much too much. */
static __attribute__((noinline)) uint64_t named_routine(uint64_t number, const char *text)
{
	if (UNLIKELY(is_active))
		probe_as_linked(AIMS_PROBE_ENTER, text);
	number = work(number);
	if (UNLIKELY(is_active))
		probe_as_linked(AIMS_PROBE_LEAVE, text);
	return number;
}

ALWAYS_INLINE uint64_t pass_shown(uint64_t number, const char *text, bool by_name)
{
	return by_name ? named_routine(number, text) : pass_region(number, text, false, true);
}

static int64_t time_shown(const char *text, bool by_name)
{
	uint64_t number = pass_shown((uintptr_t)text, text, by_name);
	int64_t before = ticks_after_work();
	for (int i = 0; i < PAIRS; i++)
		number = bare_routine(number);
	int64_t start = ticks_after_work();
	for (int i = 0; i < PAIRS; i++)
		number = pass_shown(number, text, by_name);
	return GREATER(ticks_after_work() - start - (start - before), 0);
}

/* Where throttled probes matter, they have next to no work between them. */
static int64_t time_throttled(const char *text, bool by_name)
{
	pass_region(0, text, by_name, false);
	int64_t before = ticks_after_work(), start = ticks_after_work();
	for (int i = 0; i < THROTTLED_PAIRS; i++)
		pass_region(0, text, by_name, false);
	return GREATER(ticks_after_work() - start - (start - before), 0);
}

struct probe_sort {
	const char *key; /* in `def probe` */
	enum treatment treatment;
	int64_t (*time)(const char *text, bool by_name);
	double scale;		 /* from that time to what the key stands for */
	const char *key_of_each; /* for a thousandth of that, or NULL */
};

static int64_t weigh_round(struct regions *regions, const struct probe_sort *sort, const char *text, bool by_name)
{
	int64_t ticks = sort->time(text, by_name);
	regions->stretch++;
	return ticks;
}

/* The middle one of three ignores an interrupt. Each has lines of its own, as cold in the cache as the program's. */
static int64_t weigh(struct regions *regions, const struct probe_sort *sort)
{
	const char *named = regions->named, *text = named ? named : "weight";
	uint64_t key = named ? name_key(text, &(int){ENDS_WITH_NUL}) : (uintptr_t)text;
	struct probe_region nameless = {.treatment = sort->treatment, .review_after = THROTTLE_ENTRIES};
	struct cached *slot = cache_slot(regions, key), kept = *slot;
	*slot = (struct cached){key, &nameless};
	uint64_t count = regions->track->count;
	int64_t a = weigh_round(regions, sort, text, named), b = weigh_round(regions, sort, text, named),
		c = weigh_round(regions, sort, text, named);
	regions->track->count = count;
	track_publish(regions->track);
	*slot = kept;
	regions->named = named;
	return GREATER(LESSER(a, b), LESSER(GREATER(a, b), c));
}

/* A probe also takes its share of the time for which the thread is kept from its core, and a weighing is too brief to
 * see that. So it is counted from one weighing to the next, unless the thread has slept in between. */
static void read_core_time(struct core_time *time)
{
	struct rusage usage;
	if (getrusage(RUSAGE_THREAD, &usage) < 0)
		return;
	struct timespec cpu = {0};
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	struct core_reading now = {clock_nanoseconds(), cpu.tv_sec * SECOND + cpu.tv_nsec, usage.ru_nvcsw};
	if (time->latest.wall && now.sleeps == time->latest.sleeps) {
		time->wall += now.wall - time->latest.wall;
		time->cpu += now.cpu - time->latest.cpu;
	}
	time->latest = now;
}

static void note_weight(const struct probe_sort *sort, const struct weight *weight, const struct core_time *time)
{
	double slowdown = time->cpu > 0 && time->wall > time->cpu ? (double)time->wall / (double)time->cpu : 1;
	double mean = (double)weight->ticks / (double)weight->weighings;
	note("cost %s %" PRId64, sort->key, (int64_t)(mean * slowdown * sort->scale + 0.5));
	if (sort->key_of_each)
		note("cost %s %" PRId64, sort->key_of_each, (int64_t)(mean * slowdown * sort->scale / 1000 + 0.5));
}

/* The running probe is half done: its frame, just above the others, and its claim must survive. */
static void add_weighing(struct regions *regions, const struct probe_sort *sort, struct weight *weight,
			 bool first_counts)
{
	struct live_track *track = regions->track;
	if (probe.mode & (MODE_PAUSED | MODE_SUMMARY) || regions->depth + 2 > regions->capacity)
		return;
	KEEP_ERRNO;
	HOLD_SIGNALS;
	if (track->count > LIVE_LINES - TRACK_SLACK - WEIGHED_LINES) /* lines that are flushed cannot be taken back */
		track_flush(track);
	int64_t start = clock_ticks(), paused = track->pause_ticks;
	bool busy = regions->busy;
	regions->frames[regions->depth++].leaving = false;
	regions->busy = false;
	track->pause_ticks = 0;
	weight->ticks += weigh(regions, sort);
	regions->busy = busy;
	regions->depth--;
	track->pause_ticks = paused;
	read_core_time(&regions->core_time);
	if (++weight->weighings > weight->noted + weight->noted / NOTE_AFTER_SHARE) {
		weight->noted = weight->weighings;
		if (weight->weighings > 1 || first_counts)
			note_weight(sort, weight, &regions->core_time);
	}
	track_paused(track, start);
}

void regions_weigh(struct regions *regions)
{
	static const struct probe_sort shown = {"regions", SHOWN, time_shown, 500.0 / PAIRS, "region"};
	add_weighing(regions, &shown, &regions->shown_weight, !regions->track->thread);
}

void regions_weigh_throttled(struct regions *regions)
{
	static const struct probe_sort throttled = {"throttled", COUNTED, time_throttled, 1000.0 / THROTTLED_PAIRS,
						    NULL};
	if (!in_signal_handler())
		add_weighing(regions, &throttled, &regions->throttled_weight, true);
}
