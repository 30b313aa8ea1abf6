/* Lays every clock on one line of time: by the moments that it shares with another, or else by the time of day. */
#include <math.h>

#include "monitor/record/gather/run.h"

/* Quartz stays well inside this. More would be the noise of two comparisons close together. */
#define DRIFT_MAX 5e-4L

void clock_add_reading(struct run *run, uint64_t key, struct clock_reading reading)
{
	struct clock *clock = map_get(&run->clocks, &key);
	if (!clock->first.wall || reading.ticks < clock->first.ticks)
		clock->first = reading;
	if (!clock->last.wall || reading.ticks > clock->last.ticks)
		clock->last = reading;
}

static long double since_first(const struct clock *clock, int64_t ticks)
{
	return (long double)(ticks - clock->first.ticks) * clock->tick;
}

static long double time_at(const struct clock *clock, int64_t ticks)
{
	return clock->start + since_first(clock, ticks) * clock->rate;
}

static void follow(struct clock *clock, const struct clock *reference)
{
	long double own[2], other[2];
	for (int i = 0; i < 2; i++) {
		own[i] = since_first(clock, clock->moments[i].own);
		other[i] = time_at(reference, clock->moments[i].other);
	}
	if (own[1] > own[0])
		clock->rate = fminl(fmaxl((other[1] - other[0]) / (own[1] - own[0]), 1 - DRIFT_MAX), 1 + DRIFT_MAX);
	clock->start = (other[0] + other[1] - (own[0] + own[1]) * clock->rate) / 2;
}

static void place(struct run *run, struct clock *clock, int64_t epoch)
{
	if (clock->placing)
		return;
	clock->placing = true;
	int64_t ticks = clock->last.ticks - clock->first.ticks;
	clock->tick = ticks > 0 ? (long double)(clock->last.nanoseconds - clock->first.nanoseconds) / ticks : 1;
	clock->rate = 1;
	clock->start = (long double)(clock->first.wall - epoch);
	struct clock *reference = clock->compared ? map_find(&run->clocks, &clock->reference) : NULL;
	if (reference)
		place(run, reference, epoch);
	if (reference && reference->placed)
		follow(clock, reference);
	clock->placed = true;
}

static struct clock *clock_of(const struct run *run, const struct part *part)
{
	return map_find(&run->clocks, &part->clock);
}

static void set_scale(const struct run *run, struct part *part)
{
	const struct clock *clock = clock_of(run, part);
	part->scale =
		(struct timescale){clock->first.ticks, llroundl(clock->start), (double)(clock->tick * clock->rate)};
}

/* The time of day on `record`'s host may be off, but no run is longer than `record` saw it to be. */
static void extend_to_recorder(struct run *run)
{
	struct part *recorder = &run->recorder;
	if (!recorder->ended || !clock_of(run, recorder))
		return;
	set_scale(run, recorder);
	int64_t elapsed = (int64_t)((double)(recorder->end_ticks - recorder->first_ticks) * recorder->scale.tick);
	run->end = GREATER(run->end, LESSER(time_of(&recorder->scale, recorder->end_ticks), elapsed));
}

void clocks_align(struct run *run)
{
	int64_t epoch = BUFFER_ITEMS(&run->clocks.items, struct clock)->first.wall;
	MAP_EACH (&run->clocks, struct clock, clock)
		place(run, clock, epoch);
	long double origin = INFINITY;
	MAP_EACH (&run->parts, struct part, part)
		origin = fminl(origin, time_at(clock_of(run, part), part->first_ticks));
	MAP_EACH (&run->clocks, struct clock, clock)
		clock->start -= origin + 1; /* so that rounding leaves the first event at 0 */
	MAP_EACH (&run->parts, struct part, part) {
		set_scale(run, part);
		run->end = GREATER(run->end, time_of(&part->scale, part->last_ticks));
	}
	extend_to_recorder(run);
}

static long double shown_at_zero(const struct clock *clock)
{
	return (long double)clock->first.nanoseconds - clock->start / clock->rate;
}

void clock_describe(const struct run *run, const struct part *part, int64_t *offset, int64_t *drift)
{
	const struct clock *clock = clock_of(run, part);
	const struct clock *first = clock_of(run, BUFFER_ITEMS(&run->parts.items, struct part));
	*offset = llroundl(shown_at_zero(clock) - shown_at_zero(first));
	*drift = llroundl((1 / clock->rate - 1) * SECOND);
}
