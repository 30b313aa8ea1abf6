/* What a sample stands for. The kernel looks at a timer only at its ticks, and a thread that sleeps misses many. If the
 * next tick that finds it stood for all the time since, the code that follows a gap in its ticks would get far too
 * much: with steady steps, that is always the same code. So each tick stands for one tick's time, and the timer stays
 * due until the rest is paid. */
#include "monitor/guest/stacks/sampler.h"

enum {
	LONG_TICKS = 3,	    /* a thread that runs so long without a sample is in one system call, which gets it all */
	ARREARS_SHARE = 16, /* of the samples so far: more may not be owed, since what is owed at the end is lost */
	ARREARS_TICKS = 32,
};

static int64_t periods_in_a_tick(void)
{
	struct timespec tick = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return GREATER((tick.tv_nsec + sample_period - 1) / sample_period, 1);
}

/* Of the periods that are owed, after so long by the wall clock. */
static int64_t periods_to_pay(const struct thread_timer *timer, int64_t owed, int64_t elapsed)
{
	if (owed == 1 || !timer->exists || !timer->is_armed || timer->has_paused)
		return owed;
	int64_t tick = periods_in_a_tick(), fresh = owed - timer->arrears;
	bool has_run_throughout = fresh >= LONG_TICKS * tick && elapsed < (fresh + 1) * sample_period;
	int64_t most_left = LESSER(tick + timer->paid / ARREARS_SHARE, ARREARS_TICKS * tick);
	return LESSER(GREATER(has_run_throughout ? fresh : tick, owed - most_left), owed);
}

/* The CPU time at which the timer will next be due. */
static int64_t next_expiry(const struct stack_walker *walker)
{
	struct itimerspec setting = {0};
	timer_gettime(walker->timer.id, &setting);
	return thread_cpu_time(walker->tid) + setting.it_value.tv_sec * SECOND + setting.it_value.tv_nsec;
}

uint64_t arrears_pay(struct stack_walker *walker, int overrun)
{
	struct thread_timer *timer = &walker->timer;
	bool was_behind = timer->arrears;
	int64_t cpu_time = was_behind ? thread_cpu_time(walker->tid) : 0;
	int64_t owed = 1 + (was_behind ? GREATER(cpu_time - timer->due, 0) / sample_period : overrun);
	int64_t now = clock_nanoseconds(), kept = LESSER(owed, 1 + OVERRUN_NANOSECONDS_MAX / sample_period);
	int64_t periods = periods_to_pay(timer, kept, now - timer->sampled_at);
	timer->sampled_at = now;
	timer->paid += periods;
	timer->arrears = kept - periods;
	if (timer->arrears && !was_behind)
		timer->due = next_expiry(walker) - timer->arrears * sample_period;
	else
		timer->due += (owed - timer->arrears) * sample_period;
	if ((timer->arrears || was_behind) && timer->exists && timer->is_armed)
		sampler_aim(timer, timer->arrears ? 0 : timer->due - cpu_time);
	return (uint64_t)periods;
}
