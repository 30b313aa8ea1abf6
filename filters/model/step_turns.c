/* A step whose only calls are a loop over its neighbours, or over many small messages, makes the same graph as that
 * loop alone. Only time tells them apart: next to nothing is computed in any turn but every so many. */
#include "filters/model/loops.h"
#include "filters/model/step_edges.h"
#include "filters/model/step_series.h"

enum {
	TURNS_MAX = 27,
	FACES = 6, /* of a box. Packing for so few may take any time. */
	GROUPS_TRIED = 9,
	TURNS_AT_ONCE = 128,
	LIGHT_NANOSECONDS = 200000, /* a turn that computes for longer is mostly a step, however long the others are */
	LIGHT_SHARE = 10,	    /* of the heavy turn's computing, that all others may have together */
	PACKING_SHARE = 4,	    /* or each, if it has just one neighbour's messages and may only pack them */
	IDLE_NANOSECONDS = 2000,    /* or each of them so much, which a bare loop and its probes may take */
};

struct beat {
	bool one_neighbour; /* a turn has no more messages than that takes */
	uint64_t period, heavy;
	double computing; /* of the heavy turn, usually */
};

/* Of so many turns in a row, at most TURNS_AT_ONCE. */
static void read_computing(struct paged *moments, const struct node_edges *edges, uint64_t turn, size_t count,
			   double *computing)
{
	struct flow_moment ends[TURNS_AT_ONCE + 1];
	paged_copy(moments, ends, edges->first + turn, count + 1);
	for (const struct flow_moment *from = ends, *until = ends + 1; from < ends + count; from++, until++)
		*computing++ = (double)(until->time - from->time - (until->communicating - from->communicating) -
					(until->io - from->io));
}

/* Start with only the first two set. */
struct turn_reader {
	struct paged *moments;
	const struct node_edges *edges;
	uint64_t first, count;
	double computing[TURNS_AT_ONCE];
};

static inline double computing_in(struct turn_reader *reader, uint64_t turn)
{
	if (turn - reader->first >= reader->count) {
		reader->first = turn;
		reader->count = LESSER(TURNS_AT_ONCE, reader->edges->steps - turn);
		read_computing(reader->moments, reader->edges, turn, reader->count, reader->computing);
	}
	return reader->computing[turn - reader->first];
}

static bool are_idle(uint64_t turns, double heavy, double others)
{
	return heavy > LIGHT_NANOSECONDS && others < (double)turns * IDLE_NANOSECONDS;
}

static bool only_pack(const struct beat *beat, double others)
{
	double each = others / (double)(beat->period - 1);
	return beat->one_neighbour && others < beat->computing && each < BRIEF_NANOSECONDS &&
	       PACKING_SHARE * each < beat->computing;
}

/* Sets the rest of the beat, by the first groups. */
static bool has_beat(struct paged *moments, const struct node_edges *edges, struct beat *beat)
{
	size_t groups = LESSER(edges->steps / beat->period, GROUPS_TRIED), long_turns = 0;
	double most = 0, all = 0, values[GROUPS_TRIED];
	struct turn_reader readers[GROUPS_TRIED];
	for (size_t i = 0; i < groups; i++)
		readers[i] = (struct turn_reader){moments, .edges = edges};
	for (uint64_t place = 0; place < beat->period; place++) {
		for (size_t i = 0; i < groups; i++)
			values[i] = computing_in(&readers[i], i * beat->period + place);
		double median = median_of(values, groups);
		beat->heavy = median > most ? place : beat->heavy;
		most = GREATER(most, median);
		all += median;
		long_turns += median > LIGHT_NANOSECONDS;
	}
	beat->computing = most;
	return (long_turns <= 1 || beat->period <= FACES) &&
	       (LIGHT_SHARE * (all - most) < most || are_idle(beat->period, most, all - most) ||
		only_pack(beat, all - most));
}

/* The usual number of turns from one long one to the next, or 0. */
static uint64_t long_period(struct paged *moments, const struct node_edges *edges)
{
	double distances[2 * GROUPS_TRIED + 1], usual = 0;
	struct turn_reader reader = {moments, .edges = edges};
	size_t count = 0, most = 1;
	for (uint64_t turn = 1, latest = 0; turn < edges->steps && count < COUNT(distances); turn++) {
		if (computing_in(&reader, turn) > LIGHT_NANOSECONDS) {
			distances[count++] = (double)(turn - latest);
			latest = turn;
		}
	}
	for (size_t i = 0; i < count; i++) {
		size_t equal = 0;
		for (size_t k = 0; k < count; k++)
			equal += distances[k] == distances[i];
		usual = equal > most ? distances[i] : usual;
		most = GREATER(most, equal);
	}
	return (uint64_t)usual;
}

static bool keeps_beat(struct paged *moments, const struct node_edges *edges, struct beat beat)
{
	struct turn_reader reader = {moments, .edges = edges};
	uint64_t groups = 0, kept = 0;
	for (uint64_t turn = beat.heavy; turn + beat.period <= edges->steps; turn += beat.period, groups++) {
		double heavy = computing_in(&reader, turn), others = 0;
		for (uint64_t i = 1; i < beat.period; i++)
			others += computing_in(&reader, turn + i);
		kept += heavy > others || are_idle(beat.period, heavy, others);
	}
	return 3 * kept >= 2 * groups;
}

static void try_period(struct paged *moments, const struct node_edges *edges, uint64_t period, struct beat *best)
{
	struct beat beat = {best->one_neighbour, .period = period};
	if (period <= edges->steps / STEPS_MIN && has_beat(moments, edges, &beat) && beat.computing > best->computing &&
	    keeps_beat(moments, edges, beat))
		*best = beat;
}

/* Every short period is tried, and one long one. The light turns may have a beat among themselves, so the heaviest
 * counts. */
static bool find_beat(struct paged *moments, const struct node_edges *edges, struct beat *beat)
{
	for (uint64_t period = 2; period <= TURNS_MAX; period++)
		try_period(moments, edges, period, beat);
	uint64_t period = beat->computing > LIGHT_NANOSECONDS ? 0 : long_period(moments, edges);
	if (period > TURNS_MAX)
		try_period(moments, edges, period, beat);
	return beat->period;
}

void edges_join_turns(struct paged *moments, struct node_edges *edges, bool one_neighbour)
{
	struct beat beat = {.one_neighbour = one_neighbour};
	if (!find_beat(moments, edges, &beat))
		return;
	uint64_t steps = 1;
	for (uint64_t turn = beat.heavy + beat.period;; turn += beat.period, steps++) {
		struct flow_moment edge =
			*(const struct flow_moment *)paged_read(moments, edges->first + LESSER(turn, edges->steps));
		*(struct flow_moment *)paged_at(moments, edges->first + steps) = edge;
		if (turn >= edges->steps)
			break;
	}
	edges->steps = steps;
}
