/* Each step has three labels: the calls that it makes, the routine in which it is sampled, and its culprit. A phase
 * ends where another value of one of them takes over. Work that is done every few steps never takes over, nor does
 * chance, since each step with the old value costs the new one more than a step of its own gains. A phase also ends
 * with its loop, however much the steps of that differ. */
#include "filters/model/phases.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/loops.h"
#include "filters/model/memo.h"
#include "filters/model/step_samples.h"
#include "filters/model/step_series.h"

enum { SAMPLES_A_STEP = 5 /* count at most */, LEAST_SHARE = 20 /* of the time of all steps */ };
enum { BY_CALLS, BY_ROUTINE, BY_CULPRIT, LABELS };
enum { LABEL_UNKNOWN, LABEL_MIXED, LABEL_FIRST };

/* The lead that a new value needs, and what a step with the old one takes from it. A late node says less than a call
 * does, and samples of two routines in one step can keep time with the tick for a while. */
static const struct {
	int64_t lead, setback;
} rules[LABELS] = {{STEPS_MIN, 3}, {24, 24}, {12, 3}};

struct contest {
	uint64_t holder, challenger;
	uint64_t since; /* the challenger's first step */
	int64_t lead;
	double time; /* of its steps */
};

struct splitter {
	struct phases *phases;
	struct contest contests[LABELS];
	double least_time;
	uint64_t step, next_loop;
	uint64_t labels[LABELS]; /* of that step, so far */
	int64_t samples;
	uint64_t uneven; /* steps so far */
	struct step_reader sums;
	struct buffer seen; /* of uint64_t: the latest step that made each vertex's call */
};

/* Labels that change together seldom agree on the very step. The calls know it best, and they take over first. */
static void split_at(struct splitter *splitter, uint64_t step)
{
	struct phases *phases = splitter->phases;
	struct phase *latest = &phases->of[phases->last];
	uint64_t near = (splitter->step - step) / 2 + STEPS_MIN;
	if (step < latest->first + near || phases->last + 2 >= PHASES_MAX)
		return;
	phases->of[++phases->last] = (struct phase){step, latest->last, NONE};
	latest->last = step - 1;
}

static inline void contend(struct splitter *splitter, size_t which, double time)
{
	struct contest *contest = &splitter->contests[which];
	uint64_t label = splitter->labels[which];
	if (label == LABEL_UNKNOWN)
		return;
	if (label != contest->challenger)
		contest->lead -= label == contest->holder || which == BY_ROUTINE ? rules[which].setback : 1;
	if (contest->lead <= 0 && label >= LABEL_FIRST && label != contest->holder)
		*contest = (struct contest){contest->holder, label, splitter->step, 0, 0};
	if (label != contest->challenger)
		return;
	contest->time += time;
	contest->lead += which == BY_ROUTINE ? LESSER(splitter->samples, SAMPLES_A_STEP) : 1;
	if (contest->lead < rules[which].lead || contest->time < splitter->least_time)
		return;
	if (contest->holder)
		split_at(splitter, contest->since);
	*contest = (struct contest){.holder = label};
}

static void finish_steps(struct splitter *splitter, uint64_t before)
{
	const struct steps *steps = splitter->phases->steps;
	for (; splitter->step < LESSER(before, steps->count + 1); splitter->step++) {
		const struct step_sums *sums = steps_read(&splitter->sums, splitter->step);
		if (splitter->step == splitter->next_loop) {
			split_at(splitter, splitter->step);
			splitter->next_loop = steps_next_loop(steps, splitter->step);
		}
		splitter->uneven += step_is_uneven(sums);
		splitter->labels[BY_CULPRIT] =
			step_is_uneven(sums) ? LABEL_FIRST + (uint64_t)sums->slowest : LABEL_MIXED;
#pragma GCC unroll 3
		for (size_t i = 0; i < LABELS; i++) {
			contend(splitter, i, sums->time);
			splitter->labels[i] = LABEL_UNKNOWN;
		}
		splitter->samples = 0;
	}
}

/* The label is a hash of the set, so that a solver's length does not matter. */
static void label_call(struct splitter *splitter, uint32_t vertex)
{
	while (BUFFER_COUNT(&splitter->seen, uint64_t) <= vertex)
		BUFFER_PUSH(&splitter->seen, uint64_t);
	uint64_t *seen = BUFFER_ITEMS(&splitter->seen, uint64_t) + vertex, hash = vertex * 0x9e3779b97f4a7c15;
	if (*seen != splitter->step)
		splitter->labels[BY_CALLS] += (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
	*seen = splitter->step;
}

static void label_sample(struct splitter *splitter, const struct word *routine)
{
	uint64_t *label = &splitter->labels[BY_ROUTINE];
	if (!routine || strcmp(routine->text, ROUTINE_OFF_CPU) == 0)
		return;
	*label = *label == LABEL_UNKNOWN || *label == (uintptr_t)routine ? (uintptr_t)routine : LABEL_MIXED;
	splitter->samples++;
}

static int split(struct splitter *splitter, const struct paths *paths)
{
	const struct steps *steps = splitter->phases->steps;
	const struct node *node = trace_node(steps->trace, steps->lead->node);
	struct call_flow flow = flow_new(steps->trace, paths, false);
	flow.merged = steps->merged;
	struct flow_walk walk = flow_walk(&flow, steps->lead, KIND_BIT(KIND_SAMPLE));
	struct step_cursor cursor = {0};
	for (const struct event *line; (line = flow_next(&walk));) {
		uint64_t step = steps_follow(steps, &cursor, node, line->time);
		if (step > splitter->step)
			finish_steps(splitter, step);
		if (step && walk.arc)
			label_call(splitter, walk.vertex);
		else if (step && line->kind == KIND_SAMPLE)
			label_sample(splitter, sample_routine(paths, line));
	}
	finish_steps(splitter, steps->count + 1);
	flow_free(&flow);
	return flow_close(&walk);
}

static bool are_most(uint64_t count, uint64_t first, uint64_t last)
{
	return 4 * count > 3 * (last - first + 1);
}

/* Boyer and Moore's vote, and then a count. */
int32_t steps_culprit(const struct steps *steps, uint64_t first, uint64_t last)
{
	struct step_reader reader = {.steps = steps};
	int32_t node = NONE;
	uint64_t lead = 0, blamed = 0;
	for (uint64_t step = first; step <= last; step++) {
		int32_t slowest = steps_read(&reader, step)->slowest;
		node = lead ? node : slowest;
		lead = slowest == node ? lead + 1 : lead - 1;
	}
	for (uint64_t step = first; step <= last; step++) {
		const struct step_sums *sums = steps_read(&reader, step);
		blamed += sums->slowest == node && step_is_uneven(sums);
	}
	return are_most(blamed, first, last) ? node : NONE;
}

static int find_phases(struct phases *phases, const struct paths *paths)
{
	const struct steps *steps = phases->steps;
	struct step_sums last = steps_sums(steps, steps->count);
	double time = last.start + last.time - steps_sums(steps, 1).start;
	struct splitter splitter = {phases, .least_time = time / LEAST_SHARE, .step = 1,
				    .next_loop = steps_next_loop(steps, 1), .sums.steps = steps};
	phases->first = 0;
	phases->of[0] = (struct phase){0, 0, NONE};
	phases->of[1] = (struct phase){1, steps->count, NONE};
	int result = split(&splitter, paths);
	for (struct phase *phase = phases->of + 1; phase <= phases->of + phases->last; phase++)
		if (are_most(splitter.uneven, phase->first, phase->last))
			phase->culprit = steps_culprit(steps, phase->first, phase->last);
	phases->of[++phases->last] = (struct phase){steps->count + 1, steps->count + 1, NONE};
	buffer_free(&splitter.seen);
	return result | steps_status(steps);
}

static void *make(struct trace *trace)
{
	const struct steps *steps = steps_of(trace);
	const struct paths *paths = steps ? paths_of(trace) : NULL;
	if (!paths)
		return NULL;
	struct phases *phases = allocate(1, sizeof *phases);
	*phases = (struct phases){steps, 1, 1, .of[1].culprit = NONE};
	if (!steps->count || find_phases(phases, paths) == 0)
		return phases;
	free(phases);
	return NULL;
}

REMEMBERED(const struct phases, phases_of, make, free)

size_t phases_at(const struct phases *phases, uint64_t step)
{
	size_t number = phases->first;
	while (number < phases->last && phases->of[number].last < step)
		number++;
	return number;
}

double phase_start(const struct phases *phases, size_t number)
{
	const struct steps *steps = phases->steps;
	if (number == phases->first || number > phases->last)
		return (double)(number == phases->first ? steps->trace->start : steps->trace->end);
	struct step_sums step = steps_sums(steps, LESSER(phases->of[number].first, steps->count));
	return number == phases->last ? step.start + step.time : step.start;
}

uint64_t phase_typical_step(const struct phases *phases, size_t number)
{
	const struct phase *phase = &phases->of[number];
	double median = series_of(phases->steps, phase->first, phase->last, MEASURE_TIME).median, least = INFINITY;
	struct step_reader reader = {.steps = phases->steps};
	uint64_t typical = phase->first;
	for (uint64_t step = phase->first; step <= phase->last && least > 0; step++) {
		double miss = fabs(steps_read(&reader, step)->time - median);
		typical = miss < least ? step : typical;
		least = LESSER(least, miss);
	}
	return typical;
}

const char *phase_kind(const struct phases *phases, size_t number)
{
	if (!phases->steps->count)
		return "no-loop";
	return phase_has_steps(phases, number) ? "steps" : number == phases->first ? "start-up" : "shut-down";
}
