#include "filters/diagnosis/places.h"

#include "filters/replay/analysis/analysis.h"
#include "filters/replay/analysis/counterparts.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/scan.h"

enum { PLACES_MAX = 100, PHASES_MAX = 16 };

static struct code_place *place_of(struct map *places, const struct map *counterparts, const struct cost *row)
{
	enum use use = row->key.use;
	if (row->time == 0 ||
	    (use_is_thread_wait(row->key.pattern) && use == USE_COMPUTING && row->key.pattern != WAIT_THREAD_SLEEP) ||
	    (use != USE_COMPUTING && use != USE_TRANSFER && use != USE_IO && use != USE_OTHER))
		return NULL;
	struct code_place blank = {.key = {use, row->key.code.name, work_site(counterparts, row->key.code)}};
	return map_get(places, &blank.key);
}

/* What threads wait for within a node has rules of its own, but for this: cores that idle during a call add to its
 * cost, and a wait in MPI that was passed on to a sleeping thread is a delay like any other. */
static void add_threads_cause(struct code_place *place, const struct cost *row)
{
	if (row->key.pattern == WAIT_THREAD_SLEEP && row->time > row->direct) {
		*BUFFER_PUSH(&place->caused, const struct cost *) = row;
		place->delay = capped_sum(place->delay, row->time - row->direct);
		place->direct = capped_sum(place->direct, row->time - row->direct); /* for all that we know */
	} else if ((row->key.pattern == WAIT_THREAD_IDLE || row->key.pattern == WAIT_THREAD_BARRIER) &&
		   row->key.use != USE_COMPUTING) {
		place->time = capped_sum(place->time, row->time);
	}
}

static void add_rows(struct map *places, const struct map *counterparts, const struct costs *spending,
		     const struct costs *causes)
{
	struct code_place *place;
	COSTS_EACH (spending, row) {
		if (!(place = place_of(places, counterparts, row)))
			continue;
		*BUFFER_PUSH(&place->spent, const struct cost *) = row;
		place->time = capped_sum(place->time, row->time);
	}
	COSTS_EACH (causes, row) {
		if (!(place = place_of(places, counterparts, row)))
			continue;
		if (use_is_thread_wait(row->key.pattern)) {
			add_threads_cause(place, row);
			continue;
		}
		*BUFFER_PUSH(&place->caused, const struct cost *) = row;
		place->delay = capped_sum(place->delay, row->time);
		place->direct = capped_sum(place->direct, row->direct);
	}
}

static void find_worst(struct code_place *place)
{
	double by_pattern[USES] = {0};
	BUFFER_EACH (&place->caused, const struct cost *, row)
		by_pattern[(*row)->key.pattern] += (*row)->time;
	for (enum use use = 0; use < USES; use++)
		place->pattern = by_pattern[use] > by_pattern[place->pattern] ? use : place->pattern;
	BUFFER_EACH (place->delay ? &place->caused : &place->spent, const struct cost *, row)
		if ((*row)->key.pattern == place->pattern &&
		    (!place->worst || (*row)->worst.time > place->worst->worst.time))
			place->worst = *row;
}

static int by_cost(const void *first, const void *second)
{
	const struct code_place *a = first, *b = second;
	return ORDER(capped_sum(b->time, b->delay), capped_sum(a->time, a->delay))
		       ?: word_compare(a->key.site, b->key.site)
				  ?: word_compare(a->key.name, b->key.name) ?: ORDER(a->key.use, b->key.use);
}

static void forget(struct code_place *place)
{
	buffer_free(&place->spent);
	buffer_free(&place->caused);
}

/* The longest instance of the place on the node that is most to blame. */
static const struct cost *longest(const struct code_place *place)
{
	const struct cost *best = NULL;
	BUFFER_EACH (&place->spent, const struct cost *, row)
		if ((*row)->key.node == place->worst->key.node && (!best || (*row)->worst.time > best->worst.time))
			best = *row;
	return best;
}

/* Computing is a split if a message to a child follows it, and a merge if one from a child precedes it. */
static int find_phase(struct trace *trace, const struct survey *survey, struct code_place *place)
{
	const struct cost *row = longest(place);
	if (!row)
		return 0;
	int64_t index = node_index(trace, row->key.node);
	struct selection messages = {.node = &trace->nodes[index], .kinds = KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV)};
	struct scan *scan = scan_open(trace, messages);
	for (const struct event *event; (event = scan_next(scan));) {
		bool child = event->peer != survey->nodes[index].feeder;
		if (event->time > row->worst.from) {
			place->phase = child && event->kind == KIND_SEND ? "split" : place->phase;
			break;
		}
		place->phase = child && event->kind == KIND_RECV ? "merge" : "work";
	}
	return scan_close(scan);
}

/* A delay that came through a sleeping thread shows where another node has waited most for that thread's. */
static void find_held_node(const struct costs *waits, struct code_place *place)
{
	COSTS_EACH (waits, row)
		if (!use_is_thread_wait(row->key.use) && row->worst.peer == place->worst->key.node) {
			place->held_in = row->key.code;
			place->pattern = row->key.use;
			return;
		}
}

int places_gather(struct trace *trace, const struct survey *survey, struct map *places)
{
	const struct costs *spending = spending_of(trace), *causes = spending ? causes_of(trace) : NULL;
	const struct map *counterparts = causes ? counterparts_of(trace) : NULL;
	if (!counterparts)
		return -1;
	add_rows(places, counterparts, spending, causes);
	map_sort(places, by_cost);
	while (places->count > PLACES_MAX) {
		struct code_place *last = BUFFER_ITEMS(&places->items, struct code_place) + places->count - 1;
		forget(last);
		map_remove(places, last);
	}
	bool tree = survey->graph.forks > 0 && survey->graph.links == 2 * (survey->graph.talkers - 1);
	size_t phases = 0;
	MAP_EACH (places, struct code_place, place) {
		find_worst(place);
		place->phase = "work";
		const struct instance *worst = &place->worst->worst;
		if (place->pattern == WAIT_THREAD_SLEEP)
			find_held_node(waits_of(trace), place);
		else if (wait_ending_at(trace, (int32_t)worst->peer, worst->until, &place->held_in) < 0)
			return -1;
		if (tree && place->key.use == USE_COMPUTING && place->delay && phases++ < PHASES_MAX &&
		    find_phase(trace, survey, place) < 0)
			return -1;
	}
	return 0;
}

void places_free(struct map *places)
{
	MAP_EACH (places, struct code_place, place)
		forget(place);
	map_free(places);
}
