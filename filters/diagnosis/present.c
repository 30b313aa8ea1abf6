/* The fact about a job that is still running: whether it goes on, and if not, who holds it up. */
#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"
#include "filters/model/gaps.h"
#include "filters/now/phrases.h"
#include "filters/now/verdict.h"

static const char *const kinds[] = {
	[VERDICT_CYCLE] = "cycle",	     [VERDICT_MISMATCH] = "mismatch", [VERDICT_DESERTED] = "deserted",
	[VERDICT_STOPPED] = "stopped",	     [VERDICT_HOLDUP] = "holdup",     [VERDICT_HIDDEN] = "hidden",
	[VERDICT_STANDSTILL] = "standstill", [VERDICT_SILENT] = "silent",     [VERDICT_MOVING] = "moving",
	[VERDICT_ENDED] = "ended",
};

static const char *const states[] = {
	[STAND_IN_CALL] = "call",	 [STAND_POLLING] = "polling", [STAND_SLEEPING] = "sleeping",
	[STAND_COMPUTING] = "computing", [STAND_BLOCKED] = "blocked", [STAND_UNSEEN] = "unseen",
	[STAND_PAUSED] = "unseen",	 [STAND_ENDED] = "unseen",
};

static void write_place(const struct job_verdict *verdict, struct sink *sink)
{
	const struct wait_link *link = BUFFER_ITEMS(&verdict->links, struct wait_link);
	const struct stand *stand = verdict_is_deadlock(verdict) ? link->stand : node_spokesman(verdict->culprit);
	const struct stack_frame *frame = stand_frame(stand);
	bool collective = false;
	BUFFER_EACH (&verdict->links, struct wait_link, each)
		collective |= each->need && need_is_collective(each->need);
	fact_symbol(sink, "state", states[stand->state]);
	fact_word(sink, "routine", frame ? frame->routine : NULL);
	fact_word(sink, "site", frame && frame->site ? frame->site : stand->call.site);
	fact_symbol(sink, "collective", collective ? "yes" : "no");
}

static double time_waited(const struct job_verdict *verdict)
{
	double time = 0;
	STANDS_EACH(&verdict->stands, stand)
	{
		size_t place = (size_t)(stand->node - verdict->stands.nodes);
		bool counts = verdict->victims[place] || (verdict->culprits[place] && verdict_is_deadlock(verdict));
		time += counts && stand->needs.length ? (double)stand_age(stand) : 0;
	}
	return time;
}

int present_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct job_verdict *verdict = verdict_of(whole_of_last_window(trace) ?: trace);
	if (!verdict)
		return -1;
	struct sink text = {0};
	verdict_tell(verdict, &text);
	fact_begin(sink, "present");
	fact_symbol(sink, "kind", kinds[verdict->kind]);
	fact_symbol(sink, "certain", verdict_is_deadlock(verdict) && !verdict->doubt ? "yes" : "no");
	fact_word(sink, "text", word_take(&text.held));
	fact_nodes(sink, "culprits", verdict->stands.trace, verdict->culprits);
	if (verdict->culprit)
		write_place(verdict, sink);
	fact_seconds(sink, "age", (double)verdict->age);
	fact_seconds(sink, "time", time_waited(verdict));
	fact_seconds(sink, "longest-wait", (double)survey->longest_wait);
	fact_seconds(sink, "end", (double)trace->end);
	fact_end(sink);
	return 0;
}
