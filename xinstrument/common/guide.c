#include "xinstrument/common/guide.h"

#include "xinstrument/common/survey.h"

/* What a pair of probes takes, and when the monitor throttles it: see aims(3). */
#define SHOWN_SECONDS 60e-9
#define THROTTLED_SECONDS 12e-9
#define THROTTLE_BELOW_SECONDS 10e-6
#define THROTTLE_ENTRIES 100000

#define MATTERING_PART 0.01 /* of the run */
#define BLAMED_PART 0.1	    /* of a routine that a finding blames */

/* The probes that one sample on a routine's own lines stands for take as long as this many samples. */
enum { SAMPLES_HIDDEN = 12 };

static bool matters(const struct outline_survey *survey, const struct construct *construct)
{
	const struct surveyed *seen = surveyed(survey, construct), *routine = surveyed(survey, construct->routine);
	if (routine->is_blamed && (seen == routine || seen->seconds > routine->seconds * BLAMED_PART))
		return true;
	return seen->seconds >= survey->profile->seconds * MATTERING_PART;
}

static double probe_seconds(struct outline_survey *survey, const struct construct *construct)
{
	double entries = survey_entries(survey, construct), shown = entries;
	if (surveyed(survey, construct)->seconds < entries * THROTTLE_BELOW_SECONDS)
		shown = LESSER(entries, THROTTLE_ENTRIES * survey->profile->threads);
	return shown * SHOWN_SECONDS + (entries - shown) * THROTTLED_SECONDS;
}

/* `allowance` is what the construct's routine has left, in seconds. */
static bool judge(struct guide *guide, struct outline_survey *survey, const struct construct *construct,
		  double *allowance)
{
	double cost = probe_seconds(survey, construct), percent = 100 / guide->profile.seconds;
	bool fits = cost <= *allowance;
	const struct surveyed *seen = surveyed(survey, construct);
	buffer_print(&guide->notes, "%s:%d: %s %s, %.0f%% of the run", word_text(construct->file),
		     construct->first_line, fits ? "chose" : "left out", word_text(construct->name),
		     seen->seconds * percent);
	if (!fits)
		buffer_print(&guide->notes, ": its probes could add %.2g%%, and its share is %.2g%%",
			     LESSER(cost * percent, 99), *allowance * percent);
	if (seen->lacks_lines)
		buffer_print(&guide->notes, "; the trace lacks its lines, so its cost is a guess: build with -g");
	buffer_print(&guide->notes, "\n");
	*allowance -= fits ? cost : 0;
	return fits;
}

static void warn(struct guide *guide, const struct outline_survey *survey)
{
	const struct run_profile *profile = &guide->profile;
	if (survey->changed_file)
		buffer_print(&guide->notes, "%s has changed since %s was recorded, so the choice may be wrong\n",
			     survey->changed_file->text, profile->path);
	if (guide->has_warned || !guide->notes.length || profile->samples * guide->overhead >= SAMPLES_HIDDEN)
		return;
	guide->has_warned = true;
	buffer_print(&guide->notes, "%s has %.0f samples; to keep within %g%% for sure, record %.0f or more\n",
		     profile->path, profile->samples, 100 * guide->overhead, SAMPLES_HIDDEN / guide->overhead);
}

void guide_apply(struct guide *guide, struct outline *outline)
{
	struct outline_survey survey = outline_survey_make(&guide->profile, outline);
	buffer_free(&guide->notes);
	MAP_EACH (&survey.constructs, struct surveyed, seen)
		seen->share *= guide->overhead;
	OUTLINE_EACH (outline, item) {
		struct construct *construct = *item;
		struct surveyed *seen = surveyed(&survey, construct);
		seen->is_left_out = construct->parent && surveyed(&survey, construct->parent)->is_left_out;
		construct->chosen = construct->chosen && !seen->is_left_out && matters(&survey, construct);
		if (!construct_probed(construct))
			continue;
		construct->chosen = judge(guide, &survey, construct, &surveyed(&survey, construct->routine)->share);
		seen->is_left_out = !construct->chosen;
	}
	warn(guide, &survey);
	outline_survey_free(&survey);
}

void guide_free(struct guide *guide)
{
	run_profile_free(&guide->profile);
	buffer_free(&guide->notes);
}
