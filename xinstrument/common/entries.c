/* How often a construct was entered, which samples do not say.
 *
 * Each entry of a routine runs its own lines, those outside its loops, and so does each turn of a loop. That takes a
 * nanosecond at the least. So the samples on those lines measure the count, and where there are none, entries are rare.
 * What lies directly in a loop is entered once a turn.
 *
 * That guess is cut to what is sure: a construct cannot be entered more often than its least size fits into its time,
 * nor a loop turn more often than an MPI call in it was made. A region in the trace has its exact count. */
#include <math.h>

#include "xinstrument/common/survey.h"

#define OPERATION_SECONDS 0.1e-9
#define OWN_SECONDS_MIN 1e-9
#define OWN_SECONDS_MAX 10e-9 /* a routine may return early */

enum { LINES_BEFORE_CALL = 2 };

struct entry_count {
	double likely, most;
};

static struct entry_count entries_of(struct outline_survey *, const struct construct *);

static double seconds_between(const struct outline_survey *survey, const struct word *file, int64_t first, int64_t last)
{
	double seconds = 0;
	for (int64_t line = first; line <= last; line++)
		seconds += run_profile_line(survey->profile, file, line)->seconds;
	return seconds;
}

/* Beside a statement that loops by itself, only the head and the end can tell. */
static double own_runs(const struct outline_survey *survey, const struct construct *construct)
{
	double seconds = surveyed(survey, construct)->own_seconds;
	double ends = seconds_between(survey, construct->file, construct->first_line, construct->first_line) +
		      seconds_between(survey, construct->file, construct->last_line, construct->last_line);
	double each = LESSER(OWN_SECONDS_MIN + (double)construct->work * OPERATION_SECONDS, OWN_SECONDS_MAX);
	return construct->sweeps ? LESSER(ends, seconds) / OWN_SECONDS_MIN : seconds / each;
}

/* How often the lines directly in a loop or routine ran. */
static struct entry_count runs_of(struct outline_survey *survey, const struct construct *repeater)
{
	struct entry_count count = entries_of(survey, repeater);
	double calls = surveyed(survey, repeater)->calls;
	if (!repeater->parent)
		return count;
	if (calls > 0)
		return (struct entry_count){calls, calls};
	count.most = repeater->turns > 0 ? count.most * (double)repeater->turns : INFINITY;
	count.likely = GREATER(count.likely * (double)GREATER(repeater->turns, 1), own_runs(survey, repeater));
	count.likely = LESSER(count.likely, count.most);
	return count;
}

/* Of what stands directly in a construct. */
static struct entry_count runs_in(struct outline_survey *survey, const struct construct *construct)
{
	return runs_of(survey, construct_repeater(construct, &(bool){false}));
}

/* An inlined routine has next to no lines of its own, so its callers' count too. A header's routine must get one answer
 * in all sources, so of a caller in another file only the trace's figures are used. */
static struct entry_count calls_from(struct outline_survey *survey, const struct construct *routine,
				     struct source_place site)
{
	const struct construct *around = site.file == routine->file ? survey_construct_at(survey, site) : NULL;
	if (around) {
		bool guarded = false;
		struct entry_count count = runs_of(survey, construct_repeater(around, &guarded));
		return (struct entry_count){guarded ? 0 : count.likely, count.most};
	}
	double seconds = routine->in_header && site.file
				 ? seconds_between(survey, site.file, site.line - LINES_BEFORE_CALL, site.line)
				 : 0;
	return (struct entry_count){seconds / OWN_SECONDS_MIN, INFINITY};
}

static struct entry_count routine_entries(struct outline_survey *survey, const struct construct *routine)
{
	const struct surveyed *seen = surveyed(survey, routine);
	if (routine->is_main)
		return (struct entry_count){survey->profile->threads, survey->profile->threads};
	if (seen->calls > 0)
		return (struct entry_count){seen->calls, seen->calls};
	struct entry_count count = {0, seen->sites.length ? 0 : INFINITY};
	BUFFER_EACH (&seen->sites, struct source_place, site) {
		struct entry_count more = calls_from(survey, routine, *site);
		count.likely += more.likely;
		count.most += more.most;
	}
	count.likely = GREATER(count.likely, own_runs(survey, routine));
	return count;
}

static struct entry_count entries_estimate(struct outline_survey *survey, const struct construct *construct)
{
	struct profile_region_key key = {construct->name, {construct->file, construct->first_line}};
	const struct profile_region *region = map_find(&survey->profile->regions, &key);
	if (region)
		return (struct entry_count){region->entries, region->entries};
	const struct surveyed *seen = surveyed(survey, construct);
	const struct construct *parent = construct->parent;
	struct entry_count count = parent ? runs_in(survey, parent) : routine_entries(survey, construct);
	/* Samples cannot tell two loops on one line apart. */
	if (parent && parent->kind == CONSTRUCT_LOOP && parent->first_line == construct->first_line)
		count.likely = INFINITY;
	if (seen->lacks_lines)
		count.likely = seen->seconds / ((double)construct->size * OPERATION_SECONDS);
	double fitting = seen->seconds / ((double)GREATER(construct->least_size, 1) * OPERATION_SECONDS);
	count.likely = LESSER(count.likely, LESSER(count.most, fitting));
	return count;
}

static struct entry_count entries_of(struct outline_survey *survey, const struct construct *construct)
{
	struct surveyed *seen = surveyed(survey, construct);
	if (seen->state == ESTIMATING)
		return (struct entry_count){0, INFINITY};
	if (seen->state == UNESTIMATED) {
		seen->state = ESTIMATING;
		struct entry_count count = entries_estimate(survey, construct);
		seen->entries = count.likely;
		seen->most = count.most;
		seen->state = ESTIMATED;
	}
	return (struct entry_count){seen->entries, seen->most};
}

double survey_entries(struct outline_survey *survey, const struct construct *construct)
{
	return entries_of(survey, construct).likely;
}
