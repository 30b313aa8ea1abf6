/* The phases, and which of them some code or a finding belongs to. */
#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/routine_facts.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/step_series.h"
#include "filters/replay/step_tables.h"

static size_t phase_at_time(const struct phases *phases, int64_t time)
{
	size_t number = phases->first;
	while (number < phases->last && phase_start(phases, number + 1) <= (double)time)
		number++;
	return number;
}

/* A site's first call may end the start-up's computing, so one instance that makes most of the cost decides. */
struct whereabouts whereabouts_of(const struct phases *phases, const struct word *site, int64_t from, int64_t until,
				  bool dominates)
{
	uint64_t first, last;
	bool known = phases->steps->count && steps_of_site(phases->steps, site, &first, &last);
	size_t worst = phase_at_time(phases, from + (until - from) / 2);
	bool once = until > from && !phase_has_steps(phases, worst) && (!known || dominates);
	if (!phases->steps->count || once)
		return (struct whereabouts){worst, worst, false, 0};
	struct whereabouts where = {phases->first + 1, phases->last - 1, true, 0};
	if (known && (last == 0 || first > phases->steps->count))
		return (struct whereabouts){phases_at(phases, first), phases_at(phases, first), false, 0};
	if (known) {
		where.first = GREATER(where.first, phases_at(phases, first));
		where.last = LESSER(where.last, phases_at(phases, last));
	}
	if (known ? last > first : where.first == where.last)
		where.steps = phases->of[where.last].last - phases->of[where.first].first + 1;
	return where;
}

const struct word *phases_of_finding(const struct phases *phases, struct whereabouts where, const struct word *nodes)
{
	size_t first = SIZE_MAX, last = 0;
	bool settled = true;
	if (!phases->steps->count)
		return NULL;
	for (size_t i = where.first; i <= where.last; i++) {
		settled &= phases->of[i].culprit != NONE;
		if (nodes == word_format("%d", phases->of[i].culprit)) {
			first = LESSER(first, i);
			last = i;
		}
	}
	if (!settled || first > last)
		first = where.first, last = where.last;
	return first == last ? word_format("%zu", first) : word_format("%zu-%zu", first, last);
}

void path_slots(const struct survey *survey, const struct stack_frame *path, struct sink *sink)
{
	if (!path)
		return;
	fact_word(sink, "routine", path->routine);
	fact_word(sink, "routine-place", routine_phrase(survey, path));
}

static void phase_fact(const struct phases *phases, size_t number, struct busiest busiest, struct sink *sink)
{
	const struct phase *phase = &phases->of[number];
	bool stepping = phase_has_steps(phases, number);
	fact_begin(sink, "phase");
	fact_integer(sink, "number", (int64_t)number);
	fact_symbol(sink, "kind", phase_kind(phases, number));
	fact_seconds(sink, "from", phase_start(phases, number));
	fact_seconds(sink, "until", phase_start(phases, number + 1));
	fact_integer(sink, "first", stepping ? (int64_t)(phases->steps->skipped + phase->first) : 0);
	fact_integer(sink, "steps", stepping ? (int64_t)(phase->last - phase->first + 1) : 0);
	fact_integer(sink, "slowest", phase->culprit);
	fact_word(sink, "routine", busiest.routine);
	/* One node's routine may hold up all, and a start-up may be mostly calls. */
	fact_ratio(sink, "share", busiest.samples < SAMPLES_FOR_A_SHARE ? 0 : busiest.time,
		   GREATER(busiest.all, phase_start(phases, number + 1) - phase_start(phases, number)));
	if (stepping && phases->last == 2) {
		struct step_sums typical = steps_sums(phases->steps, phase_typical_step(phases, number));
		fact_seconds(sink, "typical-from", typical.start);
		fact_seconds(sink, "typical-until", typical.start + typical.time);
	}
	fact_end(sink);
}

/* Each phase has its own usual step. Steps that grow count too, since more of them would take longer still. */
static double share_alike(const struct phases *phases)
{
	double alike = 0;
	for (const struct phase *phase = phases->of + 1; phase < phases->of + phases->last; phase++) {
		bool grows = series_of(phases->steps, phase->first, phase->last, MEASURE_TIME).direction > 0;
		alike += (grows ? 1 : series_alike(phases->steps, phase->first, phase->last)) *
			 (double)(phase->last - phase->first + 1);
	}
	return alike / (double)phases->steps->count;
}

/* The routines take a pass over the trace, so they are found only where a sentence will name them. */
int phase_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct phases *phases = phases_of(trace);
	struct busiest routines[PHASES_MAX] = {0};
	if (!phases)
		return -1;
	if (!phases->steps->count)
		return 0;
	double time = (phase_start(phases, phases->last) - phase_start(phases, 1)) * (double)trace->node_count;
	bool named = phases->last > 2 || time < 0.9 * (double)spent_running(survey->spent);
	if (named && phase_routines(phases, routines) < 0)
		return -1;
	fact_begin(sink, "steps");
	fact_integer(sink, "count", (int64_t)phases->steps->count);
	fact_integer(sink, "phases", (int64_t)phases->last - 1);
	fact_seconds(sink, "time", time);
	fact_seconds(sink, "lead", series_of(phases->steps, 1, phases->steps->count, MEASURE_IMBALANCE).median);
	fact_ratio(sink, "alike", share_alike(phases), 1);
	fact_end(sink);
	for (size_t number = phases->first; number <= phases->last; number++)
		phase_fact(phases, number, routines[number], sink);
	return 0;
}
