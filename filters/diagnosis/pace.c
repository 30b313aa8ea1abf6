#include "filters/diagnosis/pace.h"

#include "filters/model/wording.h"
#include "filters/replay/analysis/counterparts.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/predict/predict.h"
#include "monitor/base/jobs.h"
#include "monitor/base/routine.h"

/* The path's time in one piece of code. */
struct stint {
	struct {
		int64_t use;
		const struct word *name, *site;
	} key;
	int64_t time;
	const struct cost *costliest;
};

static const char *at(const char *preposition, const struct word *site)
{
	return site ? word_format(" %s %s", preposition, site->text)->text : "";
}

static const struct word *describe(const struct trace *trace, const struct stint *stint,
				   const struct sampled_works *works)
{
	const struct cost *row = stint->costliest;
	const struct code *code = &row->key.code;
	const char *node = 3 * (double)row->time > 2 * (double)stint->time
				   ? word_format(worded(trace, " on node %d"), row->key.node)->text
				   : "";
	if (row->key.use != USE_COMPUTING)
		return word_format("the time in %s%s%s", word_text(code->name), at("at", code->site), node);
	bool in_team = code->name == word_of(TEAM_REGION);
	const struct word *name = (in_team ? NULL : code->name) ?: routine_to_blame(works, row->key.node, *code, 0);
	if (name && routine_is_code(name))
		return word_format("computing in %s%s", routine_in_sentence(name->text), node);
	return word_format("computing%s%s",
			   at(in_team ? "in the parallel region at" : "before the call at", code->site), node);
}

static const struct word *longest_stint(const struct trace *trace, const struct costs *path,
					const struct map *counterparts, const struct sampled_works *works)
{
	struct map stints = MAP_OF(struct stint);
	struct stint longest = {0};
	COSTS_EACH (path, row) {
		if (row->key.use == USE_SETUP || row->key.use == USE_PAUSED)
			continue;
		struct stint blank = {
			.key = {row->key.use, row->key.code.name, work_site(counterparts, row->key.code)}};
		struct stint *stint = map_get(&stints, &blank.key);
		stint->time += row->time;
		stint->costliest = stint->costliest ?: row;
		longest = stint->time > longest.time ? *stint : longest;
	}
	map_free(&stints);
	return longest.time ? describe(trace, &longest, works) : NULL;
}

/* Both are remembered, so this only keeps a second core busy. */
static int study(size_t number, void *mended)
{
	bool done = number ? sampled_works_of(mended) != NULL : critical_path_of(mended) != NULL;
	return done ? 0 : -1;
}

int pace_setter(struct trace *trace, const char *settings, const struct word **subject)
{
	const struct map *counterparts = counterparts_of(trace);
	struct trace *mended = counterparts ? whatif_trace(trace, settings) : NULL;
	int result = mended ? jobs_run_on(passes_at_once(mended), 2, study, mended) : -1;
	*subject = result < 0 ? NULL
			      : longest_stint(trace, critical_path_of(mended), counterparts, sampled_works_of(mended));
	trace_close(mended);
	return result;
}
