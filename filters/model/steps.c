#include "filters/model/steps.h"

#include <assert.h>
#include <stdlib.h>

#include "filters/model/gaps.h"
#include "filters/model/memo.h"

enum { NODES_TRIED = 6 }; /* if most of so many disagree, the others are not asked */

struct site_steps {
	const struct word *key;
	uint64_t first, last;
};

struct step_store {
	pthread_mutex_t lock; /* reading a paged array changes it */
	struct paged moments, sums;
	struct node_edges *nodes;
	struct map sites; /* of struct site_steps */
};

static struct node_edges *edges_of(const struct steps *steps, const struct node *node)
{
	return &steps->store->nodes[node - steps->trace->nodes];
}

/* A node with a step more than the run has it in its last one. With one fewer, its last is empty. */
static struct flow_moment moment_of(const struct steps *steps, const struct node_edges *edges, uint64_t edge)
{
	edge = edge == steps->count ? edges->steps : LESSER(edge, edges->steps);
	return *(const struct flow_moment *)paged_read(&steps->store->moments, edges->first + edge);
}

int64_t steps_edge(const struct steps *steps, const struct node *node, uint64_t edge)
{
	assert(steps->count && edge <= steps->count);
	pthread_mutex_lock(&steps->store->lock);
	int64_t time = moment_of(steps, edges_of(steps, node), edge).time;
	pthread_mutex_unlock(&steps->store->lock);
	return time;
}

uint64_t steps_at(const struct steps *steps, const struct node *node, int64_t time)
{
	uint64_t low = 0, high = steps->count + 1;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (steps_edge(steps, node, middle) <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void fetch_edges(const struct steps *steps, struct step_cursor *cursor, uint64_t edge)
{
	const struct node_edges *edges = edges_of(steps, cursor->node);
	cursor->first = edge - edge % STEPS_A_BLOCK;
	cursor->count = LESSER(STEPS_A_BLOCK, steps->count + 1 - cursor->first);
	pthread_mutex_lock(&steps->store->lock);
	for (uint64_t i = 0; i < cursor->count; i++)
		cursor->edges[i] = moment_of(steps, edges, cursor->first + i).time;
	pthread_mutex_unlock(&steps->store->lock);
}

/* Only a move to the next step is worth a block. */
static inline int64_t edge_near(const struct steps *steps, struct step_cursor *cursor, uint64_t edge)
{
	if (edge - cursor->first >= cursor->count && edge == cursor->step + 1)
		fetch_edges(steps, cursor, edge);
	return edge - cursor->first < cursor->count ? cursor->edges[edge - cursor->first]
						    : steps_edge(steps, cursor->node, edge);
}

static inline bool move_to(const struct steps *steps, struct step_cursor *cursor, uint64_t step, int64_t time)
{
	if (step > steps->count + 1)
		return false;
	cursor->from = step ? edge_near(steps, cursor, step - 1) : INT64_MIN;
	cursor->until = step <= steps->count ? edge_near(steps, cursor, step) : INT64_MAX;
	cursor->step = step;
	return cursor->from <= time && time < cursor->until;
}

/* It looks at steps ever further off, since a search from the middle would turn many pages. */
uint64_t steps_seek(const struct steps *steps, struct step_cursor *cursor, const struct node *node, int64_t time)
{
	bool known = cursor->node == node;
	cursor->count = known ? cursor->count : 0;
	cursor->node = node;
	for (uint64_t stride = 1, growing = 1; known && stride;) {
		bool later = time >= cursor->until;
		uint64_t room = later ? steps->count + 1 - cursor->step : cursor->step;
		if (move_to(steps, cursor,
			    later ? cursor->step + LESSER(stride, room) : cursor->step - LESSER(stride, room), time))
			return cursor->step;
		growing &= later == (time >= cursor->until);
		stride = growing ? 2 * stride : stride / 2;
	}
	move_to(steps, cursor, steps_at(steps, node, time), time);
	return cursor->step;
}

const struct track *steps_thread(const struct steps *steps, const struct node *node)
{
	return edges_of(steps, node)->track;
}

bool steps_are_own(const struct steps *steps, const struct node *node)
{
	return !edges_of(steps, node)->copied;
}

uint64_t steps_next_loop(const struct steps *steps, uint64_t step)
{
	const struct node *node = trace_node(steps->trace, steps->lead->node);
	BUFFER_EACH (&edges_of(steps, node)->loops, int64_t, edge) {
		uint64_t first = steps_at(steps, node, *edge);
		if (first > step)
			return first;
	}
	return steps->count + 1;
}

static void copy_sums(const struct steps *steps, struct step_sums *to, uint64_t first, uint64_t count)
{
	assert(first >= 1 && first <= steps->count);
	pthread_mutex_lock(&steps->store->lock);
	paged_copy(&steps->store->sums, to, first - 1, count);
	pthread_mutex_unlock(&steps->store->lock);
}

struct step_sums steps_sums(const struct steps *steps, uint64_t step)
{
	struct step_sums sums;
	copy_sums(steps, &sums, step, 1);
	return sums;
}

void steps_fetch(struct step_reader *reader, uint64_t step)
{
	reader->first = step;
	reader->count = LESSER(STEPS_A_BLOCK, reader->steps->count + 1 - step);
	copy_sums(reader->steps, reader->block, step, reader->count);
}

bool steps_of_site(const struct steps *steps, const struct word *site, uint64_t *first, uint64_t *last)
{
	const struct site_steps *found = site ? map_find(&steps->store->sites, &site) : NULL;
	if (found) {
		*first = found->first;
		*last = found->last;
	}
	return found;
}

int steps_status(const struct steps *steps)
{
	pthread_mutex_lock(&steps->store->lock);
	int status = paged_status(&steps->store->moments) | paged_status(&steps->store->sums);
	pthread_mutex_unlock(&steps->store->lock);
	return status;
}

static bool agree(const struct node_edges *a, const struct node_edges *b)
{
	return a->steps && b->steps && a->steps <= b->steps + 1 && b->steps <= a->steps + 1;
}

static int64_t computing_of(struct paged *moments, const struct node_edges *edges)
{
	struct flow_moment first = *(const struct flow_moment *)paged_read(moments, edges->first);
	const struct flow_moment *last = paged_read(moments, edges->first + edges->steps);
	return last->time - first.time - (last->communicating - first.communicating);
}

struct vote {
	uint64_t key; /* a number of steps */
	size_t nodes;
	const struct node_edges *busiest;
};

static size_t votes_for(const struct map *votes, uint64_t steps)
{
	const struct vote *vote = steps ? map_find(votes, &steps) : NULL;
	return vote ? vote->nodes : 0;
}

/* Of the first `count` nodes, the one whose number of steps most have; NULL if that is under half. A killed run's
 * nodes may be a step apart. */
static const struct node_edges *elect(struct step_store *store, size_t count)
{
	struct map votes = MAP_OF(struct vote);
	for (const struct node_edges *edges = store->nodes; edges < store->nodes + count; edges++) {
		struct vote *vote = edges->steps ? map_get(&votes, &edges->steps) : NULL;
		if (vote && (!vote->nodes++ ||
			     computing_of(&store->moments, edges) > computing_of(&store->moments, vote->busiest)))
			vote->busiest = edges;
	}
	const struct vote *best = NULL;
	MAP_EACH (&votes, struct vote, vote)
		if (!best || (ORDER(vote->nodes, best->nodes)
				      ?: ORDER(computing_of(&store->moments, vote->busiest),
					       computing_of(&store->moments, best->busiest))) > 0)
			best = vote;
	size_t support = best ? best->nodes + votes_for(&votes, best->key - 1) + votes_for(&votes, best->key + 1) : 0;
	const struct node_edges *winner = support && 2 * support >= count ? best->busiest : NULL;
	map_free(&votes);
	return winner;
}

/* Gives the first free place among the moments, or -1. */
static int64_t find_own_steps(struct steps *steps, struct step_finder *finder)
{
	struct trace *trace = steps->trace;
	struct node_edges *all = steps->store->nodes;
	uint64_t used = 0;
	for (size_t i = 0; i < trace->node_count && (i != NODES_TRIED || elect(steps->store, i)); i++) {
		const struct node *node = &trace->nodes[i];
		bool learned = i && all[i - 1].steps;
		all[i].first = used;
		if (learned && edges_apply(finder, node->tracks, &all[i]) < 0)
			return -1;
		if ((!learned || all[i].steps != all[i - 1].steps) && edges_learn(finder, node, &all[i]) < 0)
			return -1;
		used += all[i].steps + 1;
	}
	return (int64_t)used;
}

static void divide_sums(struct step_sums *sums, double nodes)
{
	sums->start /= nodes;
	sums->time /= nodes;
	sums->computing /= nodes;
	sums->io /= nodes;
}

/* The last node turns them into means. */
static void add_sums(struct steps *steps, const struct node *node)
{
	const struct node_edges *edges = edges_of(steps, node);
	struct flow_moment from = moment_of(steps, edges, 0);
	for (uint64_t step = 0; step < steps->count; step++) {
		struct flow_moment until = moment_of(steps, edges, step + 1);
		struct step_sums *sums = paged_at(&steps->store->sums, step);
		int64_t busy = GREATER(until.time - from.time - (until.communicating - from.communicating), 0);
		int64_t io = LESSER(until.io - from.io, busy);
		sums->start += (double)from.time;
		sums->time += (double)(until.time - from.time);
		sums->computing += (double)(busy - io);
		sums->io += (double)io;
		if (busy > sums->most || node == steps->trace->nodes) {
			sums->most = busy;
			sums->slowest = node->number;
		}
		if (node == steps->trace->nodes + steps->trace->node_count - 1)
			divide_sums(sums, (double)steps->trace->node_count);
		from = until;
	}
}

static void add_sites(struct steps *steps, const struct node *node)
{
	BUFFER_EACH (&edges_of(steps, node)->sites, struct site_life, life) {
		if (!life->site)
			continue;
		struct site_steps own = {life->site, steps_at(steps, node, life->first),
					 steps_at(steps, node, life->last)};
		struct site_steps *all = map_find(&steps->store->sites, &life->site);
		if (all)
			own = (struct site_steps){own.key, LESSER(own.first, all->first), GREATER(own.last, all->last)};
		*(struct site_steps *)map_get(&steps->store->sites, &life->site) = own;
	}
	buffer_free(&edges_of(steps, node)->sites);
}

static int find_steps(struct steps *steps, struct step_finder *finder)
{
	struct trace *trace = steps->trace;
	int64_t used = find_own_steps(steps, finder);
	const struct node_edges *lead = used < 0 ? NULL : elect(steps->store, trace->node_count);
	if (!lead)
		return used < 0 ? -1 : 0;
	*steps = (struct steps){trace,	     lead->steps,  lead->skipped, lead->numbered,
				lead->track, lead->merged, steps->store};
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		struct node_edges *edges = edges_of(steps, node);
		if (!agree(edges, lead)) {
			edges->first = (uint64_t)used;
			used += (int64_t)lead->steps + 1;
			if (edges_copy(finder, node->tracks, lead, edges) < 0)
				return -1;
		}
		add_sums(steps, node);
		add_sites(steps, node);
	}
	return steps_status(steps);
}

static void release(void *memory)
{
	struct steps *steps = memory;
	for (size_t i = 0; i < steps->trace->node_count; i++) {
		buffer_free(&steps->store->nodes[i].sites);
		buffer_free(&steps->store->nodes[i].loops);
	}
	paged_free(&steps->store->moments);
	paged_free(&steps->store->sums);
	map_free(&steps->store->sites);
	free(steps->store->nodes);
	free(steps->store);
	free(steps);
}

static void *make(struct trace *trace)
{
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return NULL;
	struct steps *steps = allocate(1, sizeof *steps);
	*steps = (struct steps){trace, .store = allocate(1, sizeof *steps->store)};
	*steps->store = (struct step_store){
		PTHREAD_MUTEX_INITIALIZER, paged_holding(sizeof(struct flow_moment), 4 * STEPS_HELD),
		paged_holding(sizeof(struct step_sums), STEPS_HELD),
		allocate(trace->node_count + 1, sizeof(struct node_edges)), MAP_OF(struct site_steps)};
	struct step_finder finder = {.flow = flow_new(trace, paths, false), .moments = &steps->store->moments};
	int result = has_gaps(trace) ? 0 : find_steps(steps, &finder);
	flow_free(&finder.flow);
	if (result == 0)
		return steps;
	release(steps);
	return NULL;
}

REMEMBERED(const struct steps, steps_of, make, release)
