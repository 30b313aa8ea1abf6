#include "filters/model/step_numbers.h"

#include "filters/model/steps.h"
#include "monitor/trace/event/total.h"

#define COUNTED_KINDS (KIND_BIT(KIND_CALL) | KIND_BIT(KIND_MARK) | KIND_BIT(KIND_ENTER))

struct recurring {
	struct {
		const struct word *name, *site;
		int64_t path, kind;
	} key;
	int64_t inside, before;
};

struct number_vote {
	int64_t key, votes;
};

/* Counts the thread's lines in the period: as `inside`, or else as `before` for those that are known. */
static int count_lines(struct trace *trace, const struct track *thread, struct period period, struct map *lines,
		       bool inside)
{
	struct selection selection = {trace_node(trace, thread->node),
				      COUNTED_KINDS,
				      period.from,
				      period.until,
				      .by_thread = true,
				      .quiet = true};
	struct scan *scan = scan_open(trace, selection);
	for (const struct event *line; (line = scan_next(scan));) {
		struct recurring sought = {.key = {line->name, line->site, line->path, line->kind}};
		struct recurring *known = line->thread != thread->thread ? NULL
					  : inside			 ? map_get(lines, &sought.key)
									 : map_find(lines, &sought.key);
		if (known)
			*(inside ? &known->inside : &known->before) =
				capped_sum(inside ? known->inside : known->before, event_repeat(line));
	}
	return scan_close(scan);
}

/* A call that start-up makes too has a count of its own, which the others outvote. A window's steps may begin in the
 * middle of the program's: their later calls have then been made once more, and the first call tells. */
static int64_t steps_before(const struct map *lines, int64_t steps)
{
	struct map votes = MAP_OF(struct number_vote);
	struct number_vote best = {0};
	MAP_EACH (lines, struct recurring, line)
		if (line->inside == steps)
			((struct number_vote *)map_get(&votes, &line->before))->votes++;
	MAP_EACH (&votes, struct number_vote, vote)
		if ((ORDER(vote->votes, best.votes) ?: ORDER(best.key, vote->key)) > 0)
			best = *vote;
	bool is_turned = votes.count && BUFFER_ITEMS(&votes.items, struct number_vote)->key == best.key - 1;
	map_free(&votes);
	return best.key - is_turned;
}

/* The window's edges may cut its first step and its last. */
static int count_skipped(struct trace *window, struct trace *whole, struct steps *steps)
{
	const struct node *node = trace_node(window, steps->lead->node);
	uint64_t cut = steps->count > 2;
	struct period inside = {steps_edge(steps, node, cut), steps_edge(steps, node, steps->count - cut)};
	struct map lines = MAP_OF(struct recurring);
	int result = count_lines(window, steps->lead, inside, &lines, true) |
		     count_lines(whole, steps->lead, (struct period){0, inside.from}, &lines, false);
	uint64_t before = (uint64_t)steps_before(&lines, (int64_t)(steps->count - 2 * cut));
	steps->skipped = before - LESSER(before, cut);
	map_free(&lines);
	return result;
}

int steps_number(struct trace *window, struct trace *whole, struct trace *last)
{
	struct steps *steps = (struct steps *)steps_of(window);
	if (!steps || !steps->count || steps->alone || window->start <= whole->start)
		return steps ? 0 : -1;
	int result = count_skipped(window, whole, steps);
	const struct steps *later = last ? steps_of(last) : NULL;
	if (later && later->skipped && (!steps->skipped || steps->skipped + steps->count > later->skipped))
		steps->count = steps->skipped = 0;
	return last && !later ? -1 : result;
}
