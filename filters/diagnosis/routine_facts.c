#include "filters/diagnosis/routine_facts.h"

#include <math.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/hot_lines.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/calltree.h"
#include "monitor/base/routine.h"

enum { CALLERS_NAMED = 3 };
enum { SLIGHT_SHARE = 50 }; /* of a place's time */

static void print_routine(struct buffer *text, const struct word *routine, const struct word *site)
{
	if (*routine->text == '<' && site_is_line(site)) {
		buffer_print(text, "%s", site->text);
		return;
	}
	buffer_print(text, "%s", routine_in_sentence(routine->text));
	if (site_is_line(site))
		buffer_print(text, " at %s", site->text);
}

/* A routine that calls itself, or the body of its own parallel region, is not its own caller. */
static const struct stack_frame *caller_of(const struct stack_frame *frame)
{
	const struct stack_frame *caller = frame_without(frame->caller, FRAME_RUNTIME);
	return caller && caller->routine == frame->routine ? caller_of(caller) : caller;
}

/* A caller that has only an address tells the reader nothing, if one further up has a name. */
static const struct stack_frame *named_from(const struct stack_frame *caller)
{
	const struct stack_frame *named = caller;
	while (named && !site_is_line(named->routine))
		named = caller_of(named);
	return named ?: caller;
}

static const struct word *phrase_at(const struct survey *survey, const struct stack_frame *path,
				    struct line_choice choice)
{
	struct buffer text = {0};
	const struct stack_frame *next = caller_of(path), *own = next;
	while (own && own->flags & FRAME_LIBRARY)
		own = caller_of(own);
	const struct stack_frame *last = own && site_is_line(own->site) ? own : named_from(next), *caller = NULL;
	print_routine(&text, path->routine, hot_line_in(&survey->lines, path->routine, choice, survey->node_count));
	for (int named = 1; caller != last; named++, next = caller_of(caller)) {
		static const char *const links[2][2] = {{", from ", ", and further up from "},
							{", called from ", ", under "}};
		caller = named_from(next);
		if (named == CALLERS_NAMED || (named > 1 && caller != next) || caller->depth < last->depth)
			caller = last;
		buffer_print(&text, "%s", links[named == 1][caller != next]);
		print_routine(&text, caller->routine, caller->site);
	}
	return word_take(&text);
}

const struct word *routine_phrase(const struct survey *survey, const struct stack_frame *path)
{
	return phrase_at(survey, path, (struct line_choice){0});
}

static const struct stack_frame *path_to_call(const struct survey *survey, struct code call)
{
	const struct code_survey *known = map_find(&survey->codes, &(struct code){call.name, .site = call.site});
	return known ? known->path : NULL;
}

const struct word *routine_of_call(const struct survey *survey, struct code call)
{
	const struct stack_frame *frame = frame_without(path_to_call(survey, call), FRAME_WRAPPER | FRAME_RUNTIME);
	return frame ? frame->routine : NULL;
}

const struct word *way_to_call(const struct survey *survey, struct code call)
{
	const struct stack_frame *wrapper = NULL, *frame = path_to_call(survey, call);
	for (; frame && frame->site != call.site; frame = frame->caller)
		wrapper = frame->flags & FRAME_RUNTIME ? wrapper : frame;
	struct buffer text = {0};
	if (frame && wrapper) {
		buffer_print(&text, ", through ");
		print_routine(&text, wrapper->routine, NULL);
	}
	const struct stack_frame *own = frame_without(frame, FRAME_LIBRARY);
	if (own && own != frame && site_is_line(own->site)) {
		buffer_print(&text, ", under ");
		print_routine(&text, own->routine, own->site);
	}
	return word_take(&text);
}

/* The rows of a place, by the side that their node is on. */
struct comparison {
	struct mix culprits, peers;
	struct buffer culprit_rows;
};

static void take_sides(struct trace *trace, const struct buffer *rows, struct sides sides, struct comparison *both)
{
	int32_t latest = NONE;
	both->culprits.divisor = both->peers.divisor = 0;
	BUFFER_EACH (rows, const struct cost *, row) {
		int64_t index = node_index(trace, (*row)->key.node);
		struct mix *side = sides.culprit[index] ? &both->culprits : &both->peers;
		if (!sides.culprit[index] && !(sides.time[index] > 0))
			continue;
		mix_add(side, *row);
		side->divisor += (*row)->key.node != latest;
		latest = (*row)->key.node;
		if (sides.culprit[index])
			*BUFFER_PUSH(&both->culprit_rows, const struct cost *) = *row;
	}
}

/* With less delay, what matters at a place is where the time goes. */
static bool is_awaited(const struct code_place *place)
{
	return place->delay > place->time / SLIGHT_SHARE;
}

/* As the rules' `uneven`: the culprits' surplus, if all others waited for it, would make much of the delay. */
static bool is_uneven(const struct trace *trace, const struct comparison *both, double delay)
{
	double culprits = both->culprits.divisor, peers = both->peers.divisor;
	return culprits && peers && delay > 0 &&
	       (both->culprits.time / culprits - both->peers.time / peers) * ((double)trace->node_count - culprits) >=
		       delay / 4;
}

static struct cost *sum_for(struct map *sums, const struct cost *row)
{
	return map_get(sums, &(struct cost_key){row->key.node, .code = row->key.code});
}

/* One node may reach the place straight from other work, for which nobody waits. So each node's code counts by the
 * waiting that it causes. */
static struct excess most_awaited(const struct sampled_works *works, const struct code_place *place,
				  const struct buffer *rows)
{
	struct map spent = MAP_OF(struct cost), caused = MAP_OF(struct cost);
	struct mix mix = mix_new(), none = mix_new();
	BUFFER_EACH (&place->spent, const struct cost *, row)
		cost_merge(sum_for(&spent, *row), *row);
	BUFFER_EACH (&place->caused, const struct cost *, row)
		cost_merge(sum_for(&caused, *row), *row);
	BUFFER_EACH (rows, const struct cost *, row) {
		struct cost weighed = **row;
		double weight =
			fmin((double)sum_for(&caused, *row)->time / (double)GREATER(sum_for(&spent, *row)->time, 1), 1);
		weighed.time = (int64_t)((double)weighed.time * weight);
		weighed.direct = (int64_t)((double)weighed.direct * weight);
		if (weighed.time)
			mix_add(&mix, &weighed);
	}
	struct excess excess = excess_find(&mix, &none, mix_of_run(works));
	mix_free(&mix);
	map_free(&spent);
	map_free(&caused);
	return excess;
}

static struct excess find_routine(struct trace *trace, const struct code_place *place, const struct comparison *both,
				  const char **basis)
{
	const struct sampled_works *works = sampled_works_of(trace);
	struct excess excess = {0};
	*basis = "excess";
	if (is_awaited(place) && is_uneven(trace, both, place->delay))
		return excess_find(&both->culprits, &both->peers, mix_of_run(works));
	*basis = "varying";
	if (is_awaited(place) && both->culprits.divisor + both->peers.divisor > 1)
		excess = excess_in_time(works, BUFFER_ITEMS(&both->culprit_rows, const struct cost *),
					BUFFER_COUNT(&both->culprit_rows, const struct cost *),
					costliest_row(place)->key.code, place->delay);
	if (excess.state == EXCESS_NAMED && excess.path->routine != word_of(ROUTINE_OFF_CPU))
		return excess;
	*basis = "most";
	struct mix none = mix_new();
	if (is_awaited(place) && (excess = most_awaited(works, place, &both->culprit_rows)).state == EXCESS_NAMED &&
	    (excess = excess_of(&both->culprits, &none, excess.path->routine)).state == EXCESS_NAMED)
		return excess;
	return excess_find(&both->culprits, &none, mix_of_run(works));
}

static bool runs_from(const struct stack_frame *path, const struct stack_frame *routine)
{
	const struct stack_frame *frame = frame_of(path, routine->routine);
	return frame && frame->caller == routine->caller;
}

/* The routine's time from the same callers, at whichever call a node ends it. */
static void anywhere_slots(struct trace *trace, const struct stack_frame *routine, const bool *culprit,
			   struct sink *sink)
{
	double time[2] = {0}, nodes[2] = {0};
	COSTS_EACH (sampled_of(trace), row)
		if (runs_from(row->key.path, routine))
			time[culprit[node_index(trace, row->key.node)]] += (double)row->time;
	for (size_t i = 0; i < trace->node_count; i++)
		nodes[culprit[i]]++;
	fact_seconds(sink, "routine-anywhere", time[true] / fmax(nodes[true], 1));
	fact_seconds(sink, "others-routine-anywhere", time[false] / fmax(nodes[false], 1));
}

void routine_slots(struct trace *trace, const struct survey *survey, const struct code_place *place, struct sides sides,
		   struct sink *sink)
{
	static const char *const states[] = {[EXCESS_UNSAMPLED] = "none",
					     [EXCESS_TOO_FEW] = "too-few",
					     [EXCESS_SPREAD] = "spread",
					     [EXCESS_NAMED] = "named"};
	const struct sampled_works *works = sampled_works_of(trace);
	if (!mix_of_run(works)->samples || !place->spent.length)
		return;
	struct comparison both = {mix_new(), .peers = mix_new()};
	const char *basis;
	struct code code = costliest_row(place)->key.code;
	take_sides(trace, rows_of_work(works, code), sides, &both);
	struct excess excess = find_routine(trace, place, &both, &basis);
	const struct word *routine = excess.state == EXCESS_NAMED ? excess.path->routine : NULL;
	bool off = routine == word_of(ROUTINE_OFF_CPU);
	fact_symbol(sink, "samples", off ? "off-cpu" : states[excess.state]);
	fact_symbol(sink, "basis", basis);
	if (routine && !off && routine != place->key.name) {
		struct buffer name = {0};
		print_routine(&name, routine, NULL);
		fact_word(sink, "routine", routine);
		fact_word(sink, "routine-name", word_take(&name));
		struct line_choice line = {!place->key.name, place->key.name ? NULL : code.after,
					   strcmp(basis, "excess") == 0 || !both.peers.divisor};
		fact_word(sink, "routine-place", phrase_at(survey, excess.path, line));
		fact_word(sink, "routine-setting", settings_name(routine));
		fact_seconds(sink, "routine-time", excess.heavy);
		fact_seconds(sink, "peer-routine-time", excess.light);
		fact_ratio(sink, "routine-error", excess.error, excess.heavy - excess.light);
		fact_symbol(sink, "routine-whole", excess.whole ? "yes" : "no");
		if (is_awaited(place))
			anywhere_slots(trace, excess.path, sides.culprit, sink);
		fact_symbol(sink, "of-late", excess.of_late ? "yes" : "no");
		fact_symbol(sink, "routine-holds-all", holds_all(mix_of_run(works), routine) ? "yes" : "no");
	}
	mix_free(&both.culprits);
	mix_free(&both.peers);
	buffer_free(&both.culprit_rows);
}

/* Samples without paths take no part in the replay. */
static int hottest_sampled(struct trace *trace, struct sink *sink)
{
	const struct calltree *tree = calltree_of_samples(trace);
	struct map functions = MAP_OF(struct ingredient);
	struct ingredient hottest = {0};
	double all = 0;
	for (size_t i = 1; tree && i < tree->count; i++) {
		struct ingredient *function = map_get(&functions, &tree->paths[i].name);
		function->self += tree->paths[i].self_calls;
		all += tree->paths[i].self_calls;
		hottest = function->self > hottest.self ? *function : hottest;
	}
	map_free(&functions);
	if (hottest.key) {
		fact_begin(sink, "hotspot");
		fact_word(sink, "name", hottest.key);
		fact_ratio(sink, "share", hottest.self, all);
		fact_end(sink);
	}
	return tree ? 0 : -1;
}

int hotspot_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct mix *all = mix_of_run(sampled_works_of(trace));
	const struct ingredient *hottest = NULL;
	if (!paths_of(trace)->numbered.count)
		return hottest_sampled(trace, sink);
	MAP_EACH (&all->routines, struct ingredient, routine)
		if (routine_is_code(routine->key) && (!hottest || routine->self > hottest->self))
			hottest = routine;
	if (!hottest || all->samples < SAMPLES_FOR_A_SHARE)
		return 0;
	fact_begin(sink, "hotspot");
	fact_word(sink, "name", hottest->key);
	fact_ratio(sink, "share", hottest->self, all->sampled);
	fact_word(sink, "place", routine_phrase(survey, hottest->path));
	fact_end(sink);
	return 0;
}
