/* A time loop around a solver, and a loop whose every Nth step does something more, make the same graph. What tells
 * them apart is the rhythm: how many turns of the inner loop pass between two visits of the outer one. */
#include "filters/model/loops.h"

#include <stdlib.h>

#include "filters/model/loop_nest.h"

enum {
	RARE = STEPS_MIN - 2,
	MINOR_SHARE = 8,  /* a loop with less of all loops' weight than one in so many is no loop of steps */
	BRIEF_SHARE = 50, /* nor is one with so little of the whole thread's */
	STAGES_MAX = 4,	  /* so many turns in a row are the stages of one step, as in Runge-Kutta */
	SOLVER_TURNS = 3, /* on average, of one that mostly needs just one */
	SIDES_MAX = 27,	  /* or its neighbours, if they take the lesser part of its time */
};

/* Of an outer loop, in turns of an inner one. */
struct rhythm {
	int64_t first;	   /* the turn of the first visit */
	int64_t visited;   /* and of the latest, or 0 */
	int64_t interval;  /* the latest between two visits */
	int64_t intervals; /* how many there were */
	int64_t repeats;   /* those that equal the one before */
	int64_t singles;   /* and those of one turn */
};

struct rhythms {
	struct rhythm of[NEST_DEPTH][NEST_DEPTH]; /* by inner, then outer */
	int64_t turns[NEST_DEPTH];
};

static void note_visit(struct rhythm *rhythm, int64_t turn)
{
	if (rhythm->visited == turn)
		return;
	if (rhythm->visited) {
		rhythm->repeats += turn - rhythm->visited == rhythm->interval;
		rhythm->interval = turn - rhythm->visited;
		rhythm->intervals++;
		rhythm->singles += rhythm->interval == 1;
	}
	rhythm->first = rhythm->first ?: turn;
	rhythm->visited = turn;
}

static int listen(struct call_flow *flow, const struct track *track, const struct loop_nest *nest,
		  struct rhythms *rhythms)
{
	struct flow_walk walk = flow_walk(flow, track, 0);
	size_t known = flow->arcs.count;
	while (flow_next(&walk)) {
		size_t arc = walk.arc ? (size_t)(walk.arc - flow_arc(flow, 0)) : known;
		if (arc >= known)
			continue;
		size_t level = nest->within[walk.vertex];
		for (uint64_t bits = nest->begins[arc]; bits; bits &= bits - 1)
			rhythms->turns[__builtin_ctzll(bits)]++;
		for (size_t inner = level; level && inner < nest->count; inner++)
			note_visit(&rhythms->of[inner][level - 1], rhythms->turns[inner]);
	}
	return flow_close(&walk);
}

static bool steady(const struct rhythm *rhythm)
{
	return rhythm->repeats && 2 * rhythm->repeats >= rhythm->intervals - 1;
}

static bool exact(const struct rhythm *rhythm)
{
	return rhythm->repeats == rhythm->intervals - 1;
}

/* Whether the outer loop is just a call that many turns make besides, and the others leave out. */
static bool is_mostly_visited(const struct rhythm *rhythm)
{
	return 2 * rhythm->singles > rhythm->intervals &&
	       rhythm->visited - rhythm->first < SOLVER_TURNS * rhythm->intervals;
}

/* Whether something is done every Nth turn of the inner loop, in no such rhythm with the outer one. Then the program
 * counts the inner turns. */
static bool keeps_time(const struct rhythms *rhythms, size_t inner, size_t outer)
{
	for (size_t other = 0; other < outer; other++)
		if (steady(&rhythms->of[inner][other]) && rhythms->of[inner][other].repeats > 1 &&
		    (!steady(&rhythms->of[outer][other]) ||
		     (exact(&rhythms->of[inner][other]) && !exact(&rhythms->of[outer][other]))))
			return true;
	return false;
}

/* It only starts messages, which the outer loop finishes; or they go one way, and many there go the other. */
static bool is_half_of_exchange(const struct nested_loop *in, const struct nested_loop *out)
{
	int64_t back = in->gives ? out->takes : out->gives;
	return (!in->waits && out->waits) ||
	       (!in->gives != !in->takes && !in->reduces && back >= 2 * out->turns && back >= in->turns / MINOR_SHARE);
}

/* On many nodes a step has little work, and the mere packing for its neighbours may be much of it. */
static bool is_minor(const struct nested_loop *in, double share)
{
	return share < (in->weight < BRIEF_NANOSECONDS * (double)in->turns ? 0.5 : 0.25);
}

/* Whether the inner loop runs within each step, which is then a turn of the outer one. */
static bool runs_within(const struct loop_nest *nest, const struct rhythms *rhythms, size_t inner, size_t outer)
{
	const struct nested_loop *in = &nest->loops[inner], *out = &nest->loops[outer];
	const struct rhythm *rhythm = &rhythms->of[inner][outer];
	double share = nest->loops[outer + 1].weight / out->weight;
	bool solves = in->reduces && (in->depth > out->depth || (inner == outer + 1 && !in->bypassed));
	if (nest->loops[outer + 1].has_detour || rhythm->intervals + 2 < STEPS_MIN || out->turns < STEPS_MIN ||
	    5 * (rhythm->visited - rhythm->first) < 3 * in->turns)
		return false;
	if (is_half_of_exchange(in, out) || (in->sibling >= in->weight / 2 && exact(rhythm) && rhythm->interval > 1))
		return true;
	/* Each node takes tasks from a pool at its own pace, or writes a step's output in pieces. */
	if ((in->contact < CONTACT_MEETS && !steady(rhythm)) ||
	    (in->contact == CONTACT_BY_FILE && out->contact > in->contact))
		return true;
	/* A solver often needs as many turns as the last time, but seldom always. */
	if (!steady(rhythm) || (solves && inner == outer + 1 && !exact(rhythm)))
		return ((solves && !is_mostly_visited(rhythm)) || share < 0.5) && !keeps_time(rhythms, inner, outer);
	/* Stages come in whole sets. Turns that each reduce, and are broken into before a set is full, are steps. */
	if (rhythm->interval <= STAGES_MAX)
		return rhythm->interval > 1 && !(in->reduces && rhythm->first % rhythm->interval);
	/* Loops that lie between the two may be no minor part, and yet turn as often in each step. */
	share = exact(rhythm) ? in->weight / out->weight : share;
	/* A routine that makes calls of its own around the loop holds the whole loop. */
	if (in->depth > out->depth)
		return is_minor(in, share) || nest->loops[outer + 1].door >= in->depth;
	return rhythm->interval <= SIDES_MAX && is_minor(in, share);
}

static double mean_weight(const struct flow_arc *arc)
{
	return arc->weight / (double)GREATER(arc->count, 1);
}

/* As in: exchange, compute, and now and then write. If steps began where the last call returns, one that writes would
 * have that computing twice, and the next not at all. */
static bool work_precedes_detour(const struct call_flow *flow, const struct loop_nest *nest, size_t step, size_t arcs)
{
	const struct flow_arc *usual = NULL;
	for (size_t i = 0; i < arcs; i++)
		if (nest->begins[i] >> step & 1 && (!usual || flow_arc(flow, i)->weight > usual->weight))
			usual = flow_arc(flow, i);
	if (!usual || usual->weight < nest->loops[step].weight / MINOR_SHARE)
		return false;
	for (size_t i = 0; i < arcs; i++) {
		const struct flow_arc *arc = flow_arc(flow, i);
		if (arc->key.from == usual->key.from && !(nest->begins[i] >> step & 1) && arc->count > 1 &&
		    mean_weight(arc) > mean_weight(usual) / 2)
			return true;
	}
	return false;
}

static int mark_loop(struct call_flow *flow, const struct track *track, const uint32_t *part, uint32_t which,
		     uint32_t number)
{
	size_t arcs = flow->arcs.count, vertices = flow->vertices.count;
	struct loop_nest nest = loop_nest_find(flow, part, which, RARE);
	struct rhythms *rhythms = allocate(1, sizeof *rhythms);
	int result = nest.count > 1 ? listen(flow, track, &nest, rhythms) : 0;
	size_t step = nest.count - 1;
	for (size_t outer = step; outer-- > 0;)
		step = runs_within(&nest, rhythms, step, outer) ? outer : step;
	bool at_call = work_precedes_detour(flow, &nest, step, arcs);
	for (size_t i = 0; i < arcs; i++) {
		flow_arc(flow, i)->begins_step |= nest.begins[i] >> step & 1;
		flow_arc(flow, i)->begins_at_call |= nest.begins[i] >> step & at_call;
	}
	for (size_t i = 0; i < vertices; i++)
		flow_vertex(flow, i)->loop += nest.within[i] ? number : 0;
	free(rhythms);
	loop_nest_free(&nest);
	return result;
}

/* The outermost loops. Arrays have an item for each vertex. */
struct candidates {
	size_t count;
	uint32_t *part;
	double *weights;
};

/* Whether data goes both ways in the loop's usual calls. */
static bool trades(const struct call_flow *flow, const struct candidates *loops, uint32_t which)
{
	bool gives = false, takes = false;
	int64_t most = 0;
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		most = loops->part[arc->key.to] == which ? GREATER(most, arc->count) : most;
	MAP_EACH (&flow->arcs, struct flow_arc, arc) {
		bool usual = loops->part[arc->key.to] == which && 4 * arc->count >= most;
		gives |= usual && flow_vertex(flow, arc->key.to)->gives;
		takes |= usual && flow_vertex(flow, arc->key.to)->takes;
	}
	return gives && takes;
}

static bool meets(const struct call_flow *flow, const struct candidates *loops, uint32_t which)
{
	for (size_t i = 0; i < loops->count; i++)
		if (loops->part[i] == which && flow_vertex(flow, i)->contact == CONTACT_MEETS)
			return true;
	return false;
}

static double weight_of(const struct candidates *loops)
{
	double weight = 0;
	for (size_t i = 0; i < loops->count; i++)
		weight += loops->weights[i];
	return weight;
}

/* Drops the other loops, unless these take next to no time. */
static void prefer(const struct call_flow *flow, struct candidates *loops,
		   bool (*is_preferred)(const struct call_flow *, const struct candidates *, uint32_t))
{
	struct candidates kept = {loops->count, loops->part, allocate(loops->count, sizeof(double))};
	for (uint32_t i = 0; i < loops->count; i++)
		kept.weights[i] = loops->weights[i] > 0 && is_preferred(flow, loops, i) ? loops->weights[i] : 0;
	if (weight_of(&kept) >= weight_of(loops) / BRIEF_SHARE)
		memcpy(loops->weights, kept.weights, loops->count * sizeof(double));
	free(kept.weights);
}

/* Drops the loops that take little time. Beside one in which nodes trade data, it also drops those in which data goes
 * one way, as when input is handed out or results are collected. Likewise for those in which nodes never meet. */
static void drop_setup(const struct call_flow *flow, struct candidates *loops)
{
	double all = 0;
	MAP_EACH (&flow->arcs, struct flow_arc, arc)
		all += arc->weight;
	prefer(flow, loops, trades);
	prefer(flow, loops, meets);
	double least = GREATER(weight_of(loops) / MINOR_SHARE, all / BRIEF_SHARE);
	for (uint32_t i = 0; i < loops->count; i++)
		loops->weights[i] = loops->weights[i] < least ? 0 : loops->weights[i];
}

int loops_find(struct call_flow *flow, const struct track *track)
{
	if (flow_measure(flow, track) < 0)
		return -1;
	size_t count = flow->vertices.count;
	struct candidates loops = {count, allocate(count, sizeof(uint32_t)), allocate(count, sizeof(double))};
	uint8_t *nowhere = allocate(count, 1);
	flow_split(flow, nowhere, 0, RARE, loops.part, loops.weights);
	drop_setup(flow, &loops);
	int found = 0;
	for (uint32_t i = 0; i < count && found >= 0; i++)
		if (loops.weights[i] > 0 && mark_loop(flow, track, loops.part, i, (uint32_t)++found) < 0)
			found = -1;
	free(nowhere);
	free(loops.part);
	free(loops.weights);
	return found;
}
