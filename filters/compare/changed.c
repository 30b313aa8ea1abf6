#include "filters/compare/changed.h"

#include <math.h>

#include "filters/replay/analysis/routines.h"

#define OFF_CPU_SLACK 0.1 /* of a routine's change: so much may be time that it lost its processor for */

struct run_mixes {
	struct mix whole; /* each routine with what it calls */
	struct mix own;	  /* each alone */
};

/* One tick samples all of a host's threads, and those that run in step are then in the same routine. So more nodes and
 * threads are no more evidence. */
static void count_ticks(struct mix *mix, const struct trace *trace)
{
	double at_once = fmax((double)trace->node_count, mix->sampled / (double)GREATER(trace->end - trace->start, 1));
	int64_t on = (int64_t)ceil((double)(mix->samples - mix->off_samples) / at_once);
	mix->off_samples = (int64_t)ceil((double)mix->off_samples / at_once);
	mix->samples = on + mix->off_samples;
	mix->nodes = 1;
}

static int mix_run(struct trace *trace, struct run_mixes *run)
{
	const struct costs *sampled = sampled_of(trace);
	if (!sampled || !trace->node_count)
		return sampled ? 0 : -1;
	run->whole.divisor = run->own.divisor = (double)trace->node_count;
	COSTS_EACH (sampled, row) {
		struct cost alone = *row;
		if (row->key.path)
			alone.key.path = frame_below(NULL, frame_at_work(row->key.path)->routine, NULL, 0);
		mix_add(&run->whole, row);
		mix_add(&run->own, &alone);
	}
	count_ticks(&run->whole, trace);
	count_ticks(&run->own, trace);
	return 0;
}

static double size_of(const struct changed_routine *routine)
{
	return fabs(routine->times[1] - routine->times[0]);
}

/* Those that take longer in the run `heavy`. */
static void add_heavier(const struct run_mixes *runs, int heavy, double least, struct buffer *changed)
{
	MAP_EACH (&runs[heavy].own.routines, struct ingredient, routine) {
		const struct ingredient *whole = map_find(&runs[heavy].whole.routines, &routine->key);
		struct changed_routine found = {whole->path, .times = {mix_time(&runs[0].own, routine->key),
								       mix_time(&runs[1].own, routine->key)}};
		if (size_of(&found) >= least &&
		    excess_of(&runs[heavy].own, &runs[!heavy].own, routine->key).state == EXCESS_NAMED)
			*BUFFER_PUSH(changed, struct changed_routine) = found;
	}
}

/* A routine that seems to have all the difference does not if another, outside it, has changed too. Time off the
 * processor is reckoned apart. */
static bool stands_alone(const struct word *name, const struct buffer *changed)
{
	BUFFER_EACH (changed, struct changed_routine, other)
		if (other->path->routine != word_of(ROUTINE_OFF_CPU) && !frame_of(other->path, name))
			return false;
	return true;
}

static void prefer_exact(const struct run_mixes *runs, double least, struct buffer *changed)
{
	for (int heavy = 0; heavy < 2; heavy++) {
		struct excess excess = excess_find(&runs[heavy].whole, &runs[!heavy].whole, &runs[heavy].whole);
		if (excess.state != EXCESS_NAMED || !excess.whole || excess.heavy - excess.light < least ||
		    excess.path->routine == word_of(ROUTINE_OFF_CPU) || !stands_alone(excess.path->routine, changed))
			continue;
		double all = runs[heavy].whole.time / runs[heavy].whole.divisor -
			     runs[!heavy].whole.time / runs[!heavy].whole.divisor;
		bool has_all = fabs(all / (excess.heavy - excess.light) - 1) <= OFF_CPU_SLACK;
		size_t kept = 0;
		BUFFER_EACH (changed, struct changed_routine, other)
			if (!has_all && other->path->routine == word_of(ROUTINE_OFF_CPU))
				BUFFER_ITEMS(changed, struct changed_routine)[kept++] = *other;
		changed->length = kept * sizeof(struct changed_routine);
		struct changed_routine *exact = BUFFER_PUSH(changed, struct changed_routine);
		*exact = (struct changed_routine){excess.path, .exact = true};
		exact->times[heavy] = has_all ? excess.light + all : excess.heavy;
		exact->times[!heavy] = excess.light;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct changed_routine *a = left, *b = right;
	return ORDER(size_of(b), size_of(a)) ?: word_compare(a->path->routine, b->path->routine);
}

int changed_routines(const struct place *place, double least, struct buffer *changed)
{
	struct run_mixes runs[2] = {{mix_new(), mix_new()}, {mix_new(), mix_new()}};
	int result = mix_run(place->first->trace, &runs[0]) < 0 ? -1 : mix_run(place->second->trace, &runs[1]);
	if (result == 0 && runs[0].whole.samples && runs[1].whole.samples) {
		add_heavier(runs, 0, least, changed);
		add_heavier(runs, 1, least, changed);
		prefer_exact(runs, least, changed);
		BUFFER_SORT(changed, struct changed_routine, largest_first);
	}
	for (int side = 0; side < 2; side++) {
		mix_free(&runs[side].whole);
		mix_free(&runs[side].own);
	}
	return result;
}
