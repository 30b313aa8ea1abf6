#include "filters/model/loop_nest.h"

#include <stdlib.h>

enum {
	LIGHT_SHARE = 8,   /* a cycle with less of its loop's weight than one in so many cannot be the step */
	DETOUR_SHARE = 4,  /* likewise for a way round a loop that leaves a part of it out */
	EXACT_ROUNDS = 64, /* after so many, arcs go in batches, which bounds the time on a tangled graph */
	TRIES_MAX = 256,   /* likewise for the search of small loops */
};

/* The arcs at each vertex, as linked lists of their numbers plus one. */
struct arc_lists {
	uint32_t *first, *next;
	bool backward;
};

static bool holds(const uint8_t *within, size_t level, const struct flow_arc *arc)
{
	return within[arc->key.from] >= level && within[arc->key.to] >= level;
}

static struct arc_lists list_arcs(const struct call_flow *flow, const uint8_t *within, size_t level, int64_t rare,
				  bool backward)
{
	struct arc_lists lists = {allocate(flow->vertices.count, sizeof(uint32_t)),
				  allocate(flow->arcs.count + 1, sizeof(uint32_t)), backward};
	for (uint32_t i = 0; i < flow->arcs.count; i++) {
		const struct flow_arc *arc = flow_arc(flow, i);
		uint32_t *first = &lists.first[backward ? arc->key.to : arc->key.from];
		if (arc->count > rare && holds(within, level, arc)) {
			lists.next[i] = *first;
			*first = i + 1;
		}
	}
	return lists;
}

static void free_lists(struct arc_lists *lists)
{
	free(lists->first);
	free(lists->next);
}

/* Depth first from `root`, through vertices that have no mark yet. It marks them, uses their lists up, and adds each to
 * `left` as it is left. */
static void search(const struct call_flow *flow, struct arc_lists *lists, uint32_t root, uint32_t *marks, uint32_t mark,
		   struct buffer *left)
{
	struct buffer stack = {0};
	marks[root] = mark;
	*BUFFER_PUSH(&stack, uint32_t) = root;
	while (stack.length) {
		uint32_t vertex = BUFFER_ITEMS(&stack, uint32_t)[BUFFER_COUNT(&stack, uint32_t) - 1];
		uint32_t arc = lists->first[vertex];
		if (!arc) {
			*BUFFER_PUSH(left, uint32_t) = vertex;
			stack.length -= sizeof vertex;
			continue;
		}
		lists->first[vertex] = lists->next[arc - 1];
		struct flow_ends ends = flow_arc(flow, arc - 1)->key;
		uint32_t other = lists->backward ? ends.from : ends.to;
		if (!marks[other]) {
			marks[other] = mark;
			*BUFFER_PUSH(&stack, uint32_t) = other;
		}
	}
	buffer_free(&stack);
}

static void weigh_parts(const struct call_flow *flow, int64_t rare, const uint32_t *part, double *weights)
{
	bool *cyclic = allocate(flow->vertices.count, sizeof *cyclic);
	memset(weights, 0, flow->vertices.count * sizeof *weights);
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		cyclic[part[arc->key.to]] |= part[arc->key.from] == part[arc->key.to] && arc->count > rare;
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		if (part[arc->key.to] && part[arc->key.from] == part[arc->key.to] && cyclic[part[arc->key.to]])
			weights[part[arc->key.to]] += arc->weight;
	free(cyclic);
}

/* Kosaraju's two searches. A part has the number of one of its vertices. */
void flow_split(const struct call_flow *flow, const uint8_t *within, size_t level, int64_t rare, uint32_t *part,
		double *weights)
{
	struct arc_lists out = list_arcs(flow, within, level, rare, false);
	struct arc_lists in = list_arcs(flow, within, level, rare, true);
	struct buffer order = {0}, unused = {0};
	memset(part, 0, flow->vertices.count * sizeof *part);
	for (uint32_t vertex = FLOW_START + 1; vertex < flow->vertices.count; vertex++)
		if (within[vertex] >= level && !part[vertex])
			search(flow, &out, vertex, part, 1, &order);
	memset(part, 0, flow->vertices.count * sizeof *part);
	for (size_t i = BUFFER_COUNT(&order, uint32_t); i-- > 0;) {
		uint32_t vertex = BUFFER_ITEMS(&order, uint32_t)[i];
		if (!part[vertex])
			search(flow, &in, vertex, part, vertex, &unused);
	}
	weigh_parts(flow, rare, part, weights);
	free_lists(&out);
	free_lists(&in);
	buffer_free(&order);
	buffer_free(&unused);
}

/* One loop of the nest, as it is taken apart. */
struct peeling {
	const struct call_flow *flow;
	struct loop_nest *nest;
	struct nested_loop *loop;
	size_t level;	/* its place in the nest, from 1 */
	int64_t whole;	/* it holds together by the arcs that are taken more often than this */
	int64_t broken; /* and not by those taken more often than this */
	uint32_t *part;
	double *weights;
};

static bool inside(const struct peeling *peeling, const struct flow_arc *arc)
{
	return holds(peeling->nest->within, peeling->level, arc);
}

static bool fell_apart(const struct peeling *peeling)
{
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc)
		if (inside(peeling, arc) && (peeling->part[arc->key.from] != peeling->part[arc->key.to] ||
					     peeling->weights[peeling->part[arc->key.to]] == 0))
			return true;
	return false;
}

static void take_apart(struct peeling *peeling)
{
	int round = 0;
	do {
		int64_t least = INT64_MAX;
		peeling->whole = peeling->broken;
		MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc)
			if (inside(peeling, arc) && arc->count > peeling->whole)
				least = LESSER(least, arc->count);
		peeling->broken = least + (round++ > EXACT_ROUNDS && least < INT64_MAX ? least / 8 : 0);
		flow_split(peeling->flow, peeling->nest->within, peeling->level, peeling->broken, peeling->part,
			   peeling->weights);
	} while (peeling->broken < INT64_MAX && !fell_apart(peeling));
}

/* Whether a rare arc closes a small loop within the turn, and not a turn that leaves something out. It marks that loop.
 */
static bool closes_small_loop(const struct peeling *peeling, const struct flow_arc *rare, uint32_t *reached)
{
	const struct call_flow *flow = peeling->flow;
	struct arc_lists out = list_arcs(flow, peeling->nest->within, peeling->level, peeling->whole, false);
	struct buffer unused = {0};
	memset(reached, 0, flow->vertices.count * sizeof *reached);
	out.first[rare->key.from] = 0;
	search(flow, &out, rare->key.to, reached, 1, &unused);
	double weight = rare->weight / (double)rare->count * (double)peeling->broken;
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		if (arc->count > peeling->whole && arc->key.from != rare->key.from && reached[arc->key.from] &&
		    reached[arc->key.to])
			weight += arc->weight;
	for (size_t vertex = 0; vertex < flow->vertices.count; vertex++)
		weight = reached[vertex] ? GREATER(weight, peeling->weights[peeling->part[vertex]]) : weight;
	free_lists(&out);
	buffer_free(&unused);
	return weight < peeling->loop->weight / DETOUR_SHARE;
}

/* A small loop that turns no more often than the one around it has fallen apart too. This makes it one part again. */
static void rejoin_small_loops(struct peeling *peeling)
{
	const struct call_flow *flow = peeling->flow;
	uint32_t *reached = allocate(flow->vertices.count, sizeof *reached);
	int tries = 0;
	MAP_EACH (&flow->arcs, struct flow_arc, arc) {
		uint32_t part = peeling->part[arc->key.to];
		if (!inside(peeling, arc) || !arc->count || arc->count > peeling->broken ||
		    (peeling->part[arc->key.from] == part && peeling->weights[part] > 0) || tries++ > TRIES_MAX ||
		    !closes_small_loop(peeling, arc, reached))
			continue;
		for (size_t vertex = 0; vertex < flow->vertices.count; vertex++)
			peeling->part[vertex] = reached[vertex] ? part : peeling->part[vertex];
		peeling->weights[part] += 1;
	}
	free(reached);
}

/* Whether a turn would begin with this arc, if turns began at the part that it leads to. `depth` is the loop's. */
static bool enters_part(const struct peeling *peeling, const struct flow_arc *arc, size_t depth)
{
	uint32_t part = peeling->part[arc->key.to];
	if (!part || (peeling->part[arc->key.from] == part && peeling->weights[part] > 0))
		return false;
	return arc->depth <= depth || (inside(peeling, arc) && arc->count > peeling->whole);
}

static size_t depth_by_calls(const struct peeling *peeling)
{
	size_t depth = SIZE_MAX;
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc)
		if (inside(peeling, arc) && arc->count > peeling->whole)
			depth = LESSER(depth, arc->depth);
	return depth;
}

struct entrances {
	int64_t all, shallow; /* the latter from the routine that holds the loop */
};

/* A turn begins at the part that is entered most often, and among equals at the one that the thread met first. But each
 * turn comes back to the loop's own routine, so what is entered more often than that repeats within a turn. */
static uint32_t head_of(const struct entrances *entries, const uint32_t *part, size_t vertices)
{
	int64_t returns = 0;
	uint32_t head = 0;
	for (size_t i = 0; i < vertices; i++)
		returns = GREATER(returns, entries[i].shallow);
	for (const uint32_t *own = part; own < part + vertices; own++) {
		if (entries[*own].all == returns && returns > entries[0].all)
			return *own;
		head = entries[*own].all > entries[head].all ? *own : head;
	}
	return head;
}

static void mark_turns(struct peeling *peeling)
{
	const struct call_flow *flow = peeling->flow;
	struct entrances *entries = allocate(flow->vertices.count, sizeof *entries);
	size_t depth = depth_by_calls(peeling);
	MAP_EACH (&flow->arcs, struct flow_arc, arc) {
		int64_t count = enters_part(peeling, arc, depth) ? arc->count : 0;
		entries[peeling->part[arc->key.to]].all += count;
		entries[peeling->part[arc->key.to]].shallow += arc->depth <= depth ? count : 0;
	}
	uint32_t head = head_of(entries, peeling->part, flow->vertices.count);
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		if (peeling->part[arc->key.to] == head && enters_part(peeling, arc, depth))
			peeling->nest->begins[arc - flow_arc(flow, 0)] |= 1ULL << (peeling->level - 1);
	peeling->loop->turns = entries[head].all;
	free(entries);
}

/* The commonest arc between the loop and the rest of the one around it, in one direction. */
static const struct flow_arc *main_door(const struct peeling *peeling, bool inward)
{
	const uint8_t *within = peeling->nest->within;
	const struct flow_arc *door = NULL;
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc) {
		uint32_t in = inward ? arc->key.to : arc->key.from, out = inward ? arc->key.from : arc->key.to;
		if (within[in] == peeling->level && within[out] + 1u == peeling->level &&
		    (!door || arc->count > door->count))
			door = arc;
	}
	return door;
}

/* A solver is left at its test, and entered at the test or at what would have followed it. */
static bool is_bypassed(const struct peeling *peeling)
{
	const struct flow_arc *in = main_door(peeling, true), *out = main_door(peeling, false);
	if (!in || !out || in->key.to == out->key.from)
		return false;
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc)
		if (inside(peeling, arc) && arc->key.from == out->key.from && arc->count > out->count &&
		    (arc->key.to == in->key.to || flow_vertex(peeling->flow, arc->key.to)->reduces))
			return false;
	return true;
}

static void describe(struct peeling *peeling)
{
	struct nested_loop *loop = peeling->loop;
	const uint8_t *within = peeling->nest->within;
	int64_t reductions = 0;
	size_t shallowest_door = SIZE_MAX;
	loop->depth = SIZE_MAX;
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc) {
		if (!arc->count)
			continue;
		if (inside(peeling, arc)) {
			loop->depth = LESSER(loop->depth, arc->sampled_depth);
			const struct flow_vertex *call = flow_vertex(peeling->flow, arc->key.to);
			reductions += call->reduces * arc->count;
			loop->waits |= !call->starts;
			loop->gives += call->gives > call->takes ? arc->count : 0;
			loop->takes += call->takes > call->gives ? arc->count : 0;
			loop->contact = GREATER(loop->contact, call->contact);
		} else if (holds(within, peeling->level - 1, arc) &&
			   GREATER(within[arc->key.from], within[arc->key.to]) >= peeling->level) {
			loop->door = GREATER(loop->door, arc->depth);
			shallowest_door = LESSER(shallowest_door, arc->depth);
		} else if (holds(within, peeling->level - 1, arc) && 2 * arc->count >= loop->turns) {
			loop->sibling += arc->weight;
		}
	}
	loop->has_detour = shallowest_door > depth_by_calls(peeling);
	loop->bypassed = is_bypassed(peeling);
	loop->reduces = 2 * reductions > loop->turns;
}

/* Makes the part the next loop of the nest. */
static void descend(struct peeling *peeling, const uint32_t *part, uint32_t which)
{
	peeling->loop = &peeling->nest->loops[peeling->nest->count];
	peeling->level = ++peeling->nest->count;
	for (size_t vertex = 0; vertex < peeling->flow->vertices.count; vertex++)
		peeling->nest->within[vertex] += part[vertex] == which;
	MAP_EACH (&peeling->flow->arcs, struct flow_arc, arc)
		peeling->loop->weight += inside(peeling, arc) ? arc->weight : 0;
}

struct loop_nest loop_nest_find(const struct call_flow *flow, const uint32_t *part, uint32_t which, int64_t rare)
{
	size_t vertices = flow->vertices.count;
	struct loop_nest nest = {.within = allocate(vertices, 1), .begins = allocate(flow->arcs.count, 8)};
	struct peeling peeling = {flow, &nest, .broken = rare, .part = allocate(vertices, sizeof(uint32_t)),
				  .weights = allocate(vertices, sizeof(double))};
	uint32_t *cycles = allocate(vertices, sizeof *cycles);
	do {
		descend(&peeling, part, which);
		take_apart(&peeling);
		which = 0;
		for (uint32_t other = 0; other < vertices; other++)
			which = peeling.weights[other] > peeling.weights[which] ? other : which;
		part = memcpy(cycles, peeling.part, vertices * sizeof *cycles);
		rejoin_small_loops(&peeling);
		mark_turns(&peeling);
		describe(&peeling);
	} while (which && nest.count < NEST_DEPTH && peeling.weights[which] >= peeling.loop->weight / LIGHT_SHARE);
	free(cycles);
	free(peeling.part);
	free(peeling.weights);
	return nest;
}

void loop_nest_free(struct loop_nest *nest)
{
	free(nest->within);
	free(nest->begins);
}
