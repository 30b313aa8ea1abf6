#include "filters/diagnosis/by_window.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "filters/diagnosis/survey.h"
#include "filters/views/basis.h"

enum { LEAST_SHARE = 100 }; /* of the windows' time, that a finding must lose in all of them together */

struct recurrent {
	struct {
		const struct word *cause, *site;
	} key;
	struct finding worst;
	size_t place;		/* of the window that has it */
	size_t windows, latest; /* how many show it; and the last of them, from 1 */
	double time;		/* in all of them */
};

static const struct word *reworded(const struct word *text)
{
	if (!text)
		return NULL;
	struct buffer changed = {0};
	const char *rest = text->text;
	for (const char *run; (run = strstr(rest, " run")); rest = run + strlen(" run")) {
		size_t before = (size_t)(run - text->text);
		bool is_noun = !isalpha((unsigned char)run[4]) && ((before >= 3 && !strncasecmp(run - 3, "the", 3)) ||
								   (before >= 4 && !strncasecmp(run - 4, "this", 4)));
		buffer_print(&changed, "%.*s %s", (int)(run - rest), rest, is_noun ? "window" : "run");
	}
	buffer_print(&changed, "%s", rest);
	return word_take(&changed);
}

/* What has ended the run, and what grows all through it, is of the run indeed. Only a share of time is not. */
void diagnosis_confine(struct diagnosis *diagnosis, const char *window)
{
	BUFFER_EACH (&diagnosis->findings, struct finding, finding) {
		if (finding->timeless)
			continue;
		const struct word **texts[] = {&finding->headline, &finding->detail, &finding->outlook};
		for (size_t i = 0; i < (finding->fatal ? 1 : COUNT(texts)); i++)
			*texts[i] = reworded(*texts[i]);
		finding->window = word_of(window);
		finding->headline = word_format("In time/%s, %s", window, finding->headline->text);
	}
	BUFFER_EACH (&diagnosis->notes, const struct word *, note)
		*note = reworded(*note);
	diagnosis->has_windows = true;
}

static bool is_of_run(const struct finding *finding)
{
	return finding->fatal || finding->timeless;
}

/* Only the last window knows what has come of the run as a whole. */
static void take_findings(struct map *all, const struct diagnosis *own, size_t place, bool is_last)
{
	BUFFER_EACH (&own->findings, struct finding, finding) {
		if (is_of_run(finding) && !is_last)
			continue;
		struct recurrent *known = map_get(all, (const struct word *[]){finding->cause, finding->site});
		if (!known->windows || finding->time >= known->worst.time) {
			known->worst = *finding;
			known->place = place;
		}
		known->windows += known->latest != place + 1;
		known->latest = place + 1;
		known->time += (double)finding->time;
	}
}

static int by_loss(const void *first, const void *second)
{
	const struct recurrent *a = first, *b = second;
	return ORDER(b->worst.fatal, a->worst.fatal) ?: ORDER(b->time, a->time)
		       ?: word_compare(a->worst.headline, b->worst.headline);
}

static void list_findings(struct diagnosis *diagnosis, struct map *all, size_t windows, double time)
{
	map_sort(all, by_loss);
	MAP_EACH (all, struct recurrent, each) {
		struct finding finding = each->worst;
		if (!is_of_run(&finding) && each->time < time / LEAST_SHARE)
			continue;
		if (!is_of_run(&finding))
			finding.detail = word_format("%s%sIt shows in %zu of the %zu windows.",
						     finding.detail ? finding.detail->text : "",
						     finding.detail ? " " : "", each->windows, windows);
		*BUFFER_PUSH(&diagnosis->findings, struct finding) = finding;
	}
}

static const struct word *basis_sentence(struct trace *trace, const struct gaps *gaps)
{
	double detailed = 0;
	BUFFER_EACH (&gaps->windows, struct period, window)
		detailed += (double)(LESSER(window->until, trace->end) - window->from);
	return word_format(
		"The recording passed its limit, so this rests on %s with %s of the run's %s. Each is judged alone, and a "
		"finding's figures are those of the window that it names. profile has the totals of the whole run.",
		phrase_count((int64_t)BUFFER_COUNT(&gaps->windows, struct period), "window").text,
		phrase_share(detailed / (double)GREATER(trace->end - trace->start, 1)).text,
		human_time((double)(trace->end - trace->start)).text);
}

/* How the run has ended shows in the last window. The notes are those of the first finding's. */
static void assemble(struct diagnosis *diagnosis, struct trace *trace, struct diagnosis **own, struct map *all,
		     double time)
{
	const struct gaps *gaps = gaps_of(trace);
	size_t count = BUFFER_COUNT(&gaps->windows, struct period);
	list_findings(diagnosis, all, count, time);
	size_t noted = diagnosis->findings.length ? BUFFER_ITEMS(&all->items, struct recurrent)->place : count - 1;
	buffer_add(&diagnosis->preface, own[count - 1]->preface.data, own[count - 1]->preface.length);
	*BUFFER_PUSH(&diagnosis->preface, const struct word *) = basis_sentence(trace, gaps);
	if (own[noted]->notes.length)
		*BUFFER_PUSH(&diagnosis->notes, const struct word *) = word_format(
			"Of time/%s:", window_name(trace, BUFFER_ITEMS(&gaps->windows, struct period)[noted]).text);
	buffer_add(&diagnosis->notes, own[noted]->notes.data, own[noted]->notes.length);
	diagnosis->has_windows = true;
}

struct diagnosis *diagnosis_by_window(struct trace *trace, const char *own_rules)
{
	const struct gaps *gaps = gaps_of(trace);
	if (!gaps)
		return NULL;
	size_t count = BUFFER_COUNT(&gaps->windows, struct period), made = 0;
	struct diagnosis **own = allocate(count, sizeof *own), *diagnosis = NULL;
	struct map all = MAP_OF(struct recurrent);
	double time = 0;
	for (struct trace *window;
	     made < count && (window = window_trace(trace, made)) && (own[made] = diagnosis_make(window, own_rules));
	     made++) {
		take_findings(&all, own[made], made, made + 1 == count);
		time += (double)spent_running(survey_of(window)->spent);
	}
	if (made == count)
		assemble(diagnosis = allocate(1, sizeof *diagnosis), trace, own, &all, time);
	while (made)
		diagnosis_free(own[--made]);
	free(own);
	map_free(&all);
	return diagnosis;
}
