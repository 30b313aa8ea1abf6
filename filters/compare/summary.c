/* What changed from one run to another, in sentences. Times are a node's mean, so that runs of two sizes compare. */
#include <math.h>
#include <string.h>

#include "filters/compare/by_step.h"
#include "filters/compare/changed.h"
#include "filters/compare/diff.h"
#include "filters/diagnosis/diagnosis.h"
#include "filters/diagnosis/engine.h"
#include "filters/diagnosis/routine_facts.h"
#include "filters/diagnosis/survey.h"
#include "filters/model/wording.h"
#include "filters/text/units.h"
#include "filters/views/views.h"
#include "monitor/trace/writer.h"

enum { NAMES_TOLD = 3, FINDINGS_TOLD = 3 };
#define LEAST_CHANGE 0.01 /* of the longer span */

struct compared_run {
	const char *name; /* as a token */
	const char *noun; /* for a node */
	double span, nodes;
	double chance; /* the change that the spread of the steps explains */
	const struct survey *survey;
	const struct diagnosis *diagnosis; /* NULL in a build with no rule engine */
	bool stopped;
};

static __attribute__((format_arg(2))) const char *said(const struct compared_run *sides, const char *text)
{
	return with_noun(strcmp(sides[0].noun, sides[1].noun) == 0 ? sides[0].noun : NOUN_NODE, text);
}

static int side_open(struct compared_run *side, const struct named_trace *named, bool diagnosed)
{
	struct trace *trace = named->trace;
	*side = (struct compared_run){.name = word_token(word_of(named->name)),
				      .noun = node_noun(trace),
				      .span = trace->end - trace->start,
				      .nodes = trace->node_count,
				      .survey = survey_of(trace)};
	if (!side->survey || (diagnosed && engine_check() == 0 && !(side->diagnosis = diagnosis_of(trace))))
		return -1;
	for (size_t i = 0; i < trace->node_count; i++)
		side->stopped |= side->survey->nodes[i].stopped && !side->survey->nodes[i].dismissed;
	return 0;
}

static double mean(const struct compared_run *side, double time)
{
	return time / fmax(side->nodes, 1);
}

static bool matters(const struct compared_run *sides, double change)
{
	return fabs(change) > sides->chance && fabs(change) >= LEAST_CHANGE * fmax(sides[0].span, sides[1].span);
}

static void tell_spans(const struct compared_run *sides, struct sink *sink)
{
	const struct compared_run *a = &sides[0], *b = &sides[1];
	sink_print(sink, "%s takes %s where %s takes %s", b->name, human_time(b->span).text, a->name,
		   human_time(a->span).text);
	if (!matters(sides, b->span - a->span))
		sink_text(sink, ": about the same");
	else if (a->span > 0 && b->span > 0)
		sink_print(sink, ": %s %s, so it is %.2f times %s",
			   human_percent(100 * fabs(b->span / a->span - 1)).text, b->span < a->span ? "less" : "more",
			   fmax(a->span / b->span, b->span / a->span), b->span < a->span ? "faster" : "slower");
	sink_text(sink, ".\n");
	if (a->nodes != b->nodes && a->span > 0 && b->span > 0)
		sink_print(
			sink,
			said(sides,
			     "It runs on %s nodes against %s. If the problem is the same, its efficiency is %s of %s's.\n"),
			human_count(b->nodes).text, human_count(a->nodes).text,
			human_percent(100 * a->span * a->nodes / (b->span * b->nodes)).text, a->name);
	for (const struct compared_run *side = a; side <= b; side++)
		if (side->stopped)
			sink_print(sink, "%s was not recorded to its end, so its times are those of a part.\n",
				   side->name);
}

static void tell_change(const char *what, const double *times, struct sink *sink)
{
	sink_print(sink, "  %s %s from %s to %s\n", what, times[1] < times[0] ? "falls" : "rises",
		   human_time(times[0]).text, human_time(times[1]).text);
}

static double mean_spent(const struct compared_run *side, enum use use)
{
	int64_t slept = side->survey->slept;
	return mean(side, use == USE_SLEEP ? slept : side->survey->spent[use] - (use == USE_COMPUTING ? slept : 0));
}

static void tell_uses(const struct compared_run *sides, struct sink *sink)
{
	static const char *const phrases[USES] = {[USE_COMPUTING] = "computing",
						  [USE_TRANSFER] = "moving messages",
						  [USE_SETUP] = "starting and ending",
						  [USE_IO] = "I/O",
						  [USE_SLEEP] = "sleeping",
						  [USE_OTHER] = "time in other calls",
						  [USE_UNFINISHED] = "time in calls that never returned",
						  [USE_PAUSED] = "time that was not recorded"};
	size_t told = 0;
	for (enum use use = 0; use < USES; use++) {
		double times[] = {mean_spent(&sides[0], use), mean_spent(&sides[1], use)};
		if (!matters(sides, times[1] - times[0]))
			continue;
		sink_text(sink, told++ ? "" : said(sides, "\nOn the average node:\n"));
		tell_change(phrases[use] ?: word_format("waiting (%s)", use_names[use])->text, times, sink);
	}
}

static bool is_timed(const struct change *change)
{
	return change && !change->sampled[0] && !change->sampled[1];
}

static void tell_names(struct map *changes, const struct compared_run *sides, struct sink *sink)
{
	for (size_t told = 0; told < NAMES_TOLD; told++) {
		struct change *largest = NULL;
		double times[2] = {0};
		MAP_EACH (changes, struct change, change) {
			double before = mean(&sides[0], change->self[0]), after = mean(&sides[1], change->self[1]);
			if (is_timed(change) && fabs(after - before) > fabs(times[1] - times[0]))
				largest = change, times[0] = before, times[1] = after;
		}
		if (!largest || !matters(sides, times[1] - times[0]))
			break;
		sink_text(sink,
			  told ? ""
			       : said(sides, "\nThe largest changes in a routine's own time, on the average node:\n"));
		tell_change(word_token(largest->key.name), times, sink);
		map_remove(changes, largest);
	}
}

static void tell_routine(const struct changed_routine *routine, const struct compared_run *sides, struct sink *sink)
{
	const double *times = routine->times;
	const struct stack_frame *alone = frame_below(NULL, routine->path->routine, NULL, 0);
	bool rises = times[1] > times[0], off = routine->path->routine == word_of(ROUTINE_OFF_CPU);
	sink_print(sink, "  %s %s by %s%s, from about %s to %s%s\n",
		   off ? "time off the processor" : routine_phrase(sides[rises].survey, alone)->text,
		   rises ? "rises" : "falls", routine->exact ? "" : "about ",
		   human_time(fabs(times[1] - times[0])).text, human_time(times[0]).text, human_time(times[1]).text,
		   routine->exact ? "; no other shows a change" : "");
}

/* A routine that is a region too is left to its timed figures. */
static int tell_routines(const struct place *place, const struct map *changes, const struct compared_run *sides,
			 struct sink *sink)
{
	struct buffer changed = {0};
	int result = changed_routines(place, fmax(LEAST_CHANGE * fmax(sides[0].span, sides[1].span), sides->chance),
				      &changed);
	size_t told = 0;
	BUFFER_EACH (&changed, struct changed_routine, routine) {
		if (told == NAMES_TOLD ||
		    is_timed(map_find(changes, &(struct change_key){routine->path->routine, NULL, NONE})))
			continue;
		sink_text(sink,
			  told++ ? ""
				 : said(sides,
					"\nSampled routines that changed by more than chance, on the average node:\n"));
		tell_routine(routine, sides, sink);
	}
	buffer_free(&changed);
	return result;
}

/* An edit moves lines, so a finding is the same if it has the cause, and either the site or the nodes. */
static const struct finding *counterpart(const struct finding *finding, const struct compared_run *other)
{
	const struct finding *found = NULL;
	BUFFER_EACH (&other->diagnosis->findings, struct finding, candidate) {
		if (candidate->cause == finding->cause && candidate->site == finding->site)
			return candidate;
		if (!found && candidate->cause == finding->cause && candidate->nodes == finding->nodes)
			found = candidate;
	}
	return found;
}

static void tell_findings(const struct compared_run *sides, struct sink *sink)
{
	size_t lines = 0;
	for (int side = 0; side < 2; side++) {
		size_t told = 0;
		BUFFER_EACH (&sides[side].diagnosis->findings, struct finding, finding) {
			const struct finding *other = counterpart(finding, &sides[!side]);
			if ((side == 0 && other) || told++ >= FINDINGS_TOLD)
				continue;
			sink_text(sink, lines++ ? "" : "\n");
			if (other)
				sink_print(sink, "Still in %s, after %s in %s: ", sides[1].name,
					   human_percent(other->percent).text, sides[0].name);
			else
				sink_print(sink, side ? "New in %s: " : "Only in %s: ", sides[side].name);
			sink_print(sink, "%s\n", finding->headline->text);
		}
	}
}

static void tell_phase(const struct compared_run *sides, const struct paired_phase *paired, bool several,
		       struct sink *sink)
{
	const struct paired_times *all = &paired->parts[PART_ALL];
	double change = all->times[1] - all->times[0];
	sink_text(sink, several ? word_format("In phase %zu, a step", paired->number)->text : "A step");
	sink_print(sink, " takes %s in %s and %s in %s", human_time(all->times[1]).text, sides[1].name,
		   human_time(all->times[0]).text, sides[0].name);
	if (all->real)
		sink_print(sink, ": %s %s, which is beyond the steps' spread of %s.\n",
			   all->times[0] > 0 ? human_percent(100 * fabs(change) / all->times[0]).text
					     : human_time(change).text,
			   change < 0 ? "less" : "more", human_time(all->spread).text);
	else if (fabs(change) <= all->spread && change != 0)
		sink_print(sink, ": no real change, as the steps' spread is %s.\n", human_time(all->spread).text);
	else
		sink_text(sink, ": no real change.\n");
}

/* Sets the sides' `chance`, and `common` to the steps that both have if their numbers differ. */
static int tell_steps(const struct place *place, struct compared_run *sides, uint64_t *common, struct sink *sink)
{
	struct paired_phase pairs[PHASES_MAX];
	int count = pair_phases(place, pairs);
	uint64_t steps[2] = {0};
	for (int i = 0; i < count; i++) {
		tell_phase(sides, &pairs[i], count > 1, sink);
		sides->chance += pairs[i].parts[PART_ALL].spread * (double)pairs[i].common;
		steps[0] += pairs[i].steps[0];
		steps[1] += pairs[i].steps[1];
	}
	*common = steps[0] == steps[1] ? 0 : LESSER(steps[0], steps[1]);
	if (*common)
		sink_print(sink, "%s has %s and %s has %s, so what follows is of the first %s of each.\n",
			   sides[1].name, phrase_count((int64_t)steps[1], "step").text, sides[0].name,
			   human_count((int64_t)steps[0]).text, human_count((int64_t)*common).text);
	return LESSER(count, 0);
}

static int tell_times(const struct place *place, const struct compared_run *sides, struct sink *sink)
{
	tell_spans(sides, sink);
	tell_uses(sides, sink);
	struct map changes = MAP_OF(struct change);
	int result = profile_changes(place, &changes) < 0 ? -1 : tell_routines(place, &changes, sides, sink);
	tell_names(&changes, sides, sink);
	map_free(&changes);
	return result;
}

struct first_steps {
	struct trace *trace;
	uint64_t count;
};

static int cut_first_steps(struct writer *writer, void *context)
{
	const struct first_steps *first = context;
	return step_view(first->trace,
			 phrase_of("-%llu", (unsigned long long)steps_of(first->trace)->skipped + first->count).text,
			 writer);
}

static int tell_first_steps(const struct place *place, const struct compared_run *whole, uint64_t count,
			    struct sink *sink)
{
	struct named_trace parts[2] = {*place->first, *place->second};
	struct compared_run sides[2];
	int result = 0;
	for (int i = 0; i < 2; i++) {
		struct first_steps first = {parts[i].trace, count};
		parts[i].trace = result < 0 ? NULL : trace_derive(first.trace->name, cut_first_steps, &first);
		result = parts[i].trace ? side_open(&sides[i], &parts[i], false) : -1;
	}
	sides->chance = whole->chance;
	if (result == 0)
		result = tell_times(&(struct place){.first = &parts[0], .second = &parts[1]}, sides, sink);
	trace_close(parts[0].trace);
	trace_close(parts[1].trace);
	return result;
}

int diff_summary_file(const struct place *place, struct sink *sink)
{
	struct compared_run sides[2];
	uint64_t common;
	if (side_open(&sides[0], place->first, true) < 0 || side_open(&sides[1], place->second, true) < 0 ||
	    tell_steps(place, sides, &common, sink) < 0)
		return -1;
	int result = common ? tell_first_steps(place, sides, common, sink) : tell_times(place, sides, sink);
	if (sides[0].diagnosis)
		tell_findings(sides, sink);
	return result;
}
