/* Tells when a thread only watches for something that the trace does not show. It then rests: else it would seem to
 * work all along, and no prediction could end before it did. */
#include "filters/replay/graph/builder.h"
#include "monitor/trace/event/sample.h"

enum {
	WATCH_SLEEPS = 3,
	WATCH_AWAKE_SHARE = 10,
	DISMISSAL_SHARE = 50,
	BLOCKED_BUSY_SHARE = 50, /* a thread that only shares its core with others gets more of it */
};

static bool is_beside(const struct node_reading *reading, int32_t place)
{
	return place != reading->talker && reading->threads[place].region == NO_REGION;
}

bool rests_in_tests(const struct node_reading *reading)
{
	return reading->threads[reading->thread].dozes && is_beside(reading, reading->thread);
}

/* A pool whose waits are not seen has one stretch for its whole life. That ends with the program, or just after the
 * thread that communicates has begun to join it. */
bool was_dismissed(const struct node_reading *reading, int64_t exit)
{
	int64_t since = reading->threads[reading->thread].latest;
	if (!is_beside(reading, reading->thread) || reading->latest_exit <= since)
		return false;
	for (const struct open_call *call = reading->calls; call < reading->calls + reading->call_count; call++)
		if (call->type.class == CALL_THREAD_JOIN && call->thread == reading->talker &&
		    exit - call->entry < (exit - since) / DISMISSAL_SHARE)
			return true;
	return reading->finalizing > since;
}

bool rests_until(const struct node_reading *reading, const struct event *next)
{
	const struct thread *thread = &reading->threads[reading->thread];
	if (next->kind == KIND_CALL && call_is_test(call_type(next->name)) && rests_in_tests(reading))
		return true;
	if (next->name && (thread->ahead.sleeps < WATCH_SLEEPS || !call_is_of_threads(call_type(next->name))))
		return false;
	int64_t length = LESSER(next->time, reading->node->tracks[reading->thread].end) - thread->latest;
	return thread->ahead.slept >= length - length / WATCH_AWAKE_SHARE;
}

bool rested_in_sleeps(const struct node_reading *reading, const struct open_call *sleeps)
{
	return sleeps->polls >= WATCH_SLEEPS && reading->latest_exit > sleeps->entry &&
	       is_beside(reading, sleeps->thread);
}

void rests_take_sample(struct stretch_samples *sampled, const struct event *sample)
{
	if (!sample_is_outside(sample))
		return;
	int64_t *sum = sample->name == word_of(ROUTINE_OFF_CPU) ? &sampled->off_cpu : &sampled->on_cpu;
	*sum = capped_sum(*sum, sample_time(sample));
	sampled->period = sample_time(sample) ?: sampled->period;
}

/* The samples fall short of the time by up to a period. */
bool rested_blocked(const struct node_reading *reading, int32_t place, int64_t time)
{
	const struct thread *thread = &reading->threads[place];
	const struct stretch_samples *sampled = &thread->sampled;
	int64_t length = time - thread->latest;
	return reading->latest_exit > thread->latest && thread->region == NO_REGION &&
	       sampled->on_cpu < sampled->off_cpu / BLOCKED_BUSY_SHARE &&
	       capped_sum(sampled->off_cpu, sampled->period) >= length - length / WATCH_AWAKE_SHARE;
}
