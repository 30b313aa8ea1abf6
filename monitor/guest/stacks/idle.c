/* Time off the processor outside any call. A timer on CPU time sees none of it, and one on the wall clock would cut
 * sleeps short. So the thread's CPU time is read at each sample, and at a call's entry or exit after a long interval.
 * What the time outside calls exceeds it by was spent off the processor. CPU time in short calls hides as much again,
 * so this errs on the low side. */
#include "monitor/guest/core/notes.h"
#include "monitor/guest/stacks/resident.h"
#include "monitor/guest/stacks/sampler.h"

enum { LONG_NANOSECONDS = 200 * 1000, LONG_COUNTER_TICKS = 500 * 1000 };

/* `now` may be past, for a call that is known to be one only afterwards. */
static struct cpu_reading read_now(const struct live_track *track, int64_t now)
{
	struct timespec cpu = {0};
	int64_t nanoseconds = clock_nanoseconds();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	return (struct cpu_reading){clock_ticks(), track->outside + now - track->boundary, nanoseconds,
				    cpu.tv_sec * SECOND + cpu.tv_nsec, 0};
}

void idle_read(struct stack_walker *walker, const struct live_track *track, int64_t since, int64_t now)
{
	if (!track->boundary)
		return;
	struct cpu_reading before = walker->reading, *reading = &walker->reading;
	*reading = read_now(track, now);
	if (!before.ticks && track->thread)
		reading->owed = sampler_phase(walker);
	if (!before.ticks || reading->ticks <= before.ticks || probe.mode & MODE_PAUSED)
		return;
	double share = (double)(reading->outside - before.outside) / (double)(reading->ticks - before.ticks);
	int64_t outside = (int64_t)(share * (double)(reading->nanoseconds - before.nanoseconds));
	reading->owed = before.owed + GREATER(outside - (reading->cpu - before.cpu), 0);
	since = GREATER(since, before.ticks);
	if (reading->owed < sample_period || since >= now)
		return;
	walker_note_region(walker, track);
	STREAM_PUT(&walker->stream, RECORD_IDLE, (uint64_t)since, (uint64_t)(reading->owed / sample_period),
		   (uint64_t)(now - since));
	reading->owed %= sample_period;
}

static void look_at_mask(void)
{
	static bool is_noted;
	sampler_check_mask();
	if (!this_walker->timer.is_armed && !__atomic_exchange_n(&is_noted, true, __ATOMIC_RELAXED))
		note("fact samples not all the time: the program blocks SIGURG");
}

static void after_long_interval(struct live_track *track, int64_t since)
{
	KEEP_ERRNO;
	struct stack_walker *walker = this_walker;
	if (!walker || !walker_enter(walker))
		return;
	if (sampler_is_on())
		idle_read(walker, track, since, track->boundary);
	resident_read(walker, track->boundary);
	walker_leave(walker);
	if (sampler_is_on() && !walker->timer.is_armed && walker->timer.exists)
		look_at_mask();
	sampler_tell_stop();
}

void idle_watch(struct live_track *track)
{
	track->after_long_interval = after_long_interval;
	track->long_interval = clock_by_counter ? LONG_COUNTER_TICKS : LONG_NANOSECONDS;
}
