#include "filters/replay/predict/shares.h"

#include "filters/replay/analysis/analysis.h"

/* Most joins and sleeps end no crew, and their sites name the computing before them. */
static bool names_crew(const struct graph *graph, const struct word *name)
{
	const struct costs *spending = spending_of(graph->partition.trace);
	if (spending)
		COSTS_EACH (spending, row)
			if (row->key.use == WAIT_THREAD_BARRIER &&
			    (name == row->key.code.site || name == word_of("threads")))
				return true;
	return false;
}

bool shares_are_named(const struct graph *graph, const struct word *name)
{
	bool awaits = false;
	MAP_EACH (&graph->activities.all, struct activity, activity) {
		enum call_class class = activity->type.class;
		if (name && activity->key.use == USE_THREADING &&
		    (class == CALL_THREAD_CLOSE || class == CALL_THREAD_BARRIER) &&
		    (name == activity->key.code.site || name == word_of("threads")))
			return true;
		awaits |= class == CALL_THREAD_JOIN || class == CALL_THREAD_SLEEP;
	}
	return name && awaits && names_crew(graph, name);
}

static bool is_named(const struct graph *graph, const struct word *name, const struct record *record)
{
	return name == word_of("threads") ||
	       activity_at(&graph->activities, (size_t)record->share.team)->key.code.site == name ||
	       activity_at(&graph->activities, (size_t)record->share.barrier)->key.code.site == name;
}

int64_t share_stretch(const struct graph *graph, const struct word *name, struct share_dealing *share,
		      const struct step *step, int64_t stretch)
{
	if (share->given < share->mean && !(step->point->flags & POINT_IN_CALL)) {
		int64_t before = share->given;
		share->done = LESSER(capped_sum(share->done, stretch), share->work);
		share->given = share->work ? time_share(share->mean, share->done, share->work) : share->mean;
		stretch = GREATER(share->given - before, 0);
	}
	STEP_EACH (step, record)
		if (record->type == RECORD_SHARE && is_named(graph, name, record))
			*share = (struct share_dealing){record->share.work, record->share.mean, 0, 0};
	return stretch;
}
