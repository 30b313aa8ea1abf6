/* What changes from step to step within a phase: steps that grow, rare slow ones, and a slow start. */
#include <math.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/slow_steps.h"
#include "filters/model/step_samples.h"
#include "filters/replay/predict/predict.h"

enum { STEPS_LEAST = 8, SAMPLES_LEAST = 10 };
#define LEAST_LOSS 0.04 /* of the steps' time: less is not worth a pass over the samples */

/* The sets of steps whose samples are compared. The first three are only the culprit's, if there is one. */
enum { SET_EARLY, SET_LATE, SET_PHASE, SET_SLOW, SET_START, SET_USUAL, SET_RUN };

struct phase_study {
	const struct survey *survey;
	const struct steps *steps;
	size_t number;
	uint64_t first, last, count;
	struct step_series growing, imbalance;
	bool in_calls; /* it is the time in calls that grows */
	double growth; /* all that the steps take beyond the first */
	int32_t culprit;
	struct slow_steps slow;
	struct map shares;
};

static uint64_t sets_of(const void *context, int32_t node, uint64_t step)
{
	const struct phase_study *study = context;
	uint64_t third = study->count / 3, sets = 1 << SET_RUN;
	if (step < study->first || step > study->last)
		return sets;
	if (study->culprit == NONE || study->culprit == node)
		sets |= 1 << SET_PHASE | (step < study->first + third) << SET_EARLY |
			(step > study->last - third) << SET_LATE;
	return sets | 1 << (step < study->slow.from		  ? SET_START
			    : slow_steps_have(&study->slow, step) ? SET_SLOW
								  : SET_USUAL);
}

static void find_growth(struct phase_study *study)
{
	const struct step_series *growing = &study->growing;
	study->growing = series_of(study->steps, study->first, study->last, MEASURE_SLOWEST);
	const struct step_series *time = &study->slow.usual;
	study->in_calls = time->direction > 0 && 3 * (growing->end - growing->start) < time->end - time->start;
	study->growing = study->in_calls ? *time : *growing;
	for (size_t i = 0; growing->direction > 0 && i < growing->blocks; i++)
		study->growth += fmax(growing->medians[i] - growing->start, 0) *
				 (double)(series_block_start(growing, i + 1) - series_block_start(growing, i));
	if (!study->growth || study->in_calls)
		return;
	study->imbalance = series_of(study->steps, study->first, study->last, MEASURE_IMBALANCE);
	if (study->imbalance.direction > 0 &&
	    3 * (study->imbalance.end - study->imbalance.start) > growing->end - growing->start)
		study->culprit = steps_culprit(study->steps, study->last - study->count / 3, study->last);
}

/* Writes what the samples say of a set of steps against a set of usual ones, and gives the routine that has grown. */
static struct step_excess sample_slots(const struct phase_study *study, size_t set, uint64_t steps, size_t usual,
				       uint64_t usual_steps, struct sink *sink)
{
	struct step_excess excess = step_excess_of(&study->shares, set, usual, (double)steps / (double)usual_steps);
	const char *unchanged = excess.off_cpu ? "off-cpu" : excess.samples >= SAMPLES_LEAST ? "same" : "none";
	fact_symbol(sink, "samples", excess.share ? "named" : excess.grown ? "spread" : unchanged);
	if (!excess.share)
		return excess;
	path_slots(study->survey, excess.share->path, sink);
	fact_seconds(sink, "routine-time", excess.share->time / (double)steps);
	fact_seconds(sink, "usual-routine-time", (excess.share->time - excess.time) / (double)steps);
	return excess;
}

/* The setting under which the routine takes so much less time in the whole run. A call's time it cannot change. */
static void saving_slot(const struct phase_study *study, const struct step_share *share, double saving,
			struct sink *sink)
{
	const struct step_share *all = map_find(&study->shares, &(struct routine_in_set){share->key.routine, SET_RUN});
	if (share->in_calls < share->time / 10)
		fact_word(sink, "whatif",
			  word_format("cpu@%s=%.3f", settings_name(share->key.routine)->text,
				      all->time / fmax(all->time - saving, all->time / 1000)));
}

static void begin(const struct phase_study *study, const char *kind, double loss, struct sink *sink)
{
	fact_begin(sink, "change");
	fact_symbol(sink, "kind", kind);
	fact_integer(sink, "phase", (int64_t)study->number);
	fact_seconds(sink, "time", loss * (double)study->steps->trace->node_count);
}

/* The window is that of some steps. */
static void end(const struct phase_study *study, uint64_t first, uint64_t last, struct sink *sink)
{
	struct step_sums sums = steps_sums(study->steps, last);
	fact_integer(sink, "step", (int64_t)(study->steps->skipped + last));
	fact_seconds(sink, "from", steps_sums(study->steps, first).start);
	fact_seconds(sink, "until", sums.start + sums.time);
	fact_end(sink);
}

/* On a straight line, the first step lies a quarter as far below the early third as the late third lies above it. */
static double drift_saving(const struct phase_study *study, struct step_excess excess)
{
	const struct step_share *phase =
		map_find(&study->shares, &(struct routine_in_set){excess.share->key.routine, SET_PHASE});
	return phase->time - 3 * fmax(excess.share->time - excess.time - excess.time / 4, 0);
}

static void drift_fact(const struct phase_study *study, struct sink *sink)
{
	uint64_t third = study->count / 3;
	begin(study, study->in_calls ? "calls" : "drift", study->growth, sink);
	fact_seconds(sink, "usual", study->growing.start);
	fact_seconds(sink, "changed", study->growing.end);
	fact_integer(sink, "count", (int64_t)study->count);
	struct step_excess excess = study->in_calls ? (struct step_excess){0}
						    : sample_slots(study, SET_LATE, third, SET_EARLY, third, sink);
	if (study->culprit != NONE) {
		fact_integer(sink, "node", study->culprit);
		fact_seconds(sink, "lead", study->imbalance.end);
		fact_word(sink, "whatif",
			  word_format("balance=%s", excess.share && !excess.share->in_calls
							    ? settings_name(excess.share->key.routine)->text
							    : "all"));
	} else if (excess.share) {
		saving_slot(study, excess.share, drift_saving(study, excess), sink);
	}
	end(study, study->last - LESSER(third, 4), study->last, sink);
}

/* Steps that follow no beat may be slow by chance too, so they lose no more than their routine explains. */
static void slow_fact(const struct phase_study *study, size_t set, struct sink *sink)
{
	const struct slow_steps *slow = &study->slow;
	uint64_t starting = slow->from - study->first, count = set == SET_START ? starting : slow->count;
	uint64_t usual = GREATER(study->count - starting - slow->count, 1);
	double loss = set == SET_START ? slow->start_excess : slow->excess;
	struct step_excess excess = step_excess_of(&study->shares, set, SET_USUAL, (double)count / (double)usual);
	begin(study, set == SET_START ? "start" : "slow",
	      excess.share && (set == SET_START || !slow->period) ? fmin(loss, excess.time) : loss, sink);
	fact_seconds(sink, "usual", set == SET_START ? slow->usual.median : (slow->time - loss) / (double)count);
	fact_seconds(sink, "changed",
		     set == SET_START ? slow->usual.median + loss / (double)count : slow->time / (double)count);
	fact_integer(sink, "count", (int64_t)count);
	fact_integer(sink, "period", set == SET_START ? 0 : (int64_t)slow->period);
	if (sample_slots(study, set, count, SET_USUAL, usual, sink).share)
		saving_slot(study, excess.share, excess.time, sink);
	uint64_t last = set == SET_START ? slow->from - 1 : slow->worst;
	struct step_sums worst = steps_sums(study->steps, last);
	if (step_measure(&worst, MEASURE_IMBALANCE) > 0.45 * (worst.time - slow->usual.median))
		fact_integer(sink, "node", worst.slowest);
	end(study, set == SET_START ? study->first : last, last, sink);
}

static int study_phase(struct phase_study *study, double least, struct sink *sink)
{
	study->slow = slow_steps_find(study->steps, study->first, study->last);
	find_growth(study);
	bool grows = study->growth > least, starts = study->slow.start_excess > least;
	bool stumbles = study->slow.count && study->slow.excess > least;
	if (!grows && !starts && !stumbles)
		return 0;
	if (step_samples_count(study->steps, sets_of, study, &study->shares) < 0)
		return -1;
	if (grows)
		drift_fact(study, sink);
	if (starts)
		slow_fact(study, SET_START, sink);
	if (stumbles)
		slow_fact(study, SET_SLOW, sink);
	return 0;
}

int change_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct phases *phases = phases_of(trace);
	int result = phases ? 0 : -1;
	for (size_t number = 1; result == 0 && phase_has_steps(phases, number); number++) {
		const struct phase *phase = &phases->of[number];
		struct phase_study study = {survey,	     phases->steps,
					    number,	     phase->first,
					    phase->last,     phase->last - phase->first + 1,
					    .culprit = NONE, .shares = MAP_OF(struct step_share)};
		if (study.count >= STEPS_LEAST)
			result = study_phase(&study,
					     LEAST_LOSS * (phase_start(phases, phases->last) - phase_start(phases, 1)),
					     sink);
		map_free(&study.shares);
	}
	return result < 0 ? -1 : steps_status(phases->steps);
}
