#include "filters/model/slow_steps.h"

#include <math.h>

#include "monitor/trace/event/sample.h"

enum {
	SLOWER = 2,
	SLIGHT_SHARE = 32, /* of the excess of the step in which a lost moment usually lies */
	RARE_SHARE = 4,	   /* at most one step in so many is rare, or part of the start */
	KEPT = 1024,	   /* slow steps, in which to look for a period */
	PAIRED = 32,	   /* of these, whose distances are tried */
};

/* That of the slower of the blocks around it, so that no step of a growing phase stands out. */
static double usual_time(const struct step_series *usual, uint64_t step)
{
	size_t block = (size_t)((step - usual->first) * usual->blocks / (usual->last - usual->first + 1));
	if (!usual->direction && usual->last - usual->first < 3 * usual->blocks)
		return usual->median;
	size_t next = LESSER(block + 1, usual->blocks - 1);
	return GREATER(usual->medians[block], usual->medians[next]);
}

static bool stands_out(const struct slow_steps *slow, uint64_t step, double time)
{
	return time > SLOWER * usual_time(&slow->usual, step);
}

static bool is_on_beat(const struct slow_steps *slow, uint64_t step)
{
	return step % slow->period == slow->first % slow->period;
}

static bool is_slow(const struct slow_steps *slow, uint64_t step, double time)
{
	return stands_out(slow, step, time) && time - usual_time(&slow->usual, step) > slow->least_excess;
}

bool slow_steps_have(const struct slow_steps *slow, uint64_t step)
{
	if (step < slow->from || step > slow->usual.last)
		return false;
	return slow->period ? is_on_beat(slow, step) : is_slow(slow, step, steps_sums(slow->steps, step).time);
}

static void find_slow_start(struct slow_steps *slow)
{
	double median = slow->usual.median, time;
	for (; slow->from <= slow->usual.last / RARE_SHARE; slow->from++) {
		if ((time = steps_sums(slow->steps, slow->from).time) <= SLOWER * median)
			break;
		slow->start_excess += time - median;
	}
}

/* How unlikely it is, as a logarithm, that chance puts so many of the slow steps on this beat. 0 if many beats lack
 * one.
 */
static double surprise(const struct slow_steps *slow, const uint64_t *kept, size_t count, uint64_t first,
		       uint64_t period)
{
	uint64_t last = count == KEPT ? kept[count - 1] : slow->usual.last, hits = 0;
	uint64_t beats = (last - first) / period + 1 + (first - slow->from) / period;
	for (size_t i = 0; i < count; i++)
		hits += kept[i] % period == first % period;
	if (hits < 3 || 5 * hits < 4 * beats)
		return 0;
	return (double)(2 * hits - beats) * log((double)(last - slow->from + 1) / (double)count);
}

static void find_period(struct slow_steps *slow)
{
	struct step_reader reader = {.steps = slow->steps};
	uint64_t kept[KEPT];
	size_t count = 0;
	for (uint64_t step = slow->from; step <= slow->usual.last && count < KEPT; step++)
		if (stands_out(slow, step, steps_read(&reader, step)->time))
			kept[count++] = step;
	double best = log((double)count * (double)count + 1) + 3;
	for (size_t i = 0; i < LESSER(count, PAIRED); i++)
		for (size_t k = i + 1; k < LESSER(count, i + PAIRED); k++) {
			uint64_t period = kept[k] - kept[i];
			double score = period > 1 ? surprise(slow, kept, count, kept[i], period) : 0;
			if (score > best) {
				best = score;
				slow->period = period;
				slow->first = kept[i];
			}
		}
}

/* Whether the steps on the beat lose little beside a few others. */
static bool beat_is_minor(const struct slow_steps *slow)
{
	struct step_reader reader = {.steps = slow->steps};
	double excess[2] = {0};
	for (uint64_t step = slow->from; step <= slow->usual.last; step++) {
		double time = steps_read(&reader, step)->time;
		if (stands_out(slow, step, time))
			excess[is_on_beat(slow, step)] += time - usual_time(&slow->usual, step);
	}
	return excess[false] > RARE_SHARE * excess[true];
}

/* Where there is no beat to go by, a sample alone must not make a step slow: its routine would get the blame. Nor
 * do steps that were a little disturbed belong with a few that lose far more. */
static void find_least_excess(struct slow_steps *slow)
{
	struct step_reader reader = {.steps = slow->steps};
	double sum = 0, squares = 0;
	slow->least_excess = slow->steps->trace->kinds & KIND_BIT(KIND_SAMPLE) ? SAMPLE_DELAY_NANOSECONDS : 0;
	for (uint64_t step = slow->from; step <= slow->usual.last; step++) {
		double time = steps_read(&reader, step)->time;
		double excess = is_slow(slow, step, time) ? time - usual_time(&slow->usual, step) : 0;
		sum += excess;
		squares += excess * excess;
	}
	slow->least_excess = fmax(slow->least_excess, squares / fmax(sum, 1) / SLIGHT_SHARE);
}

struct slow_steps slow_steps_find(const struct steps *steps, uint64_t first, uint64_t last)
{
	struct slow_steps slow = {steps, series_of(steps, first, last, MEASURE_TIME), .from = first};
	struct step_reader reader = {.steps = steps};
	double longest = 0;
	if (first == 1 && !steps->skipped)
		find_slow_start(&slow);
	find_period(&slow);
	if (slow.period && beat_is_minor(&slow))
		slow.period = slow.first = 0;
	if (!slow.period)
		find_least_excess(&slow);
	if (slow.period && slow.from == 2 && slow.first % slow.period == 1)
		slow.start_excess = 0, slow.from = 1;
	for (uint64_t step = slow.from; step <= last; step++) {
		double time = steps_read(&reader, step)->time;
		if (!(slow.period ? is_on_beat(&slow, step) : is_slow(&slow, step, time)))
			continue;
		slow.count++;
		slow.time += time;
		slow.excess += fmax(time - usual_time(&slow.usual, step), 0);
		slow.worst = time >= longest ? step : slow.worst;
		longest = fmax(longest, time);
	}
	if (RARE_SHARE * (slow.count - !!slow.period) > last - first + 1)
		slow.count = 0;
	return slow;
}
