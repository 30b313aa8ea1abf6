/* The facts about places in the code: what each costs, which nodes are to blame for it, and who waits for them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"
#include "filters/diagnosis/file_facts.h"
#include "filters/diagnosis/noise.h"
#include "filters/diagnosis/routine_facts.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/calls.h"
#include "filters/replay/analysis/analysis.h"
#include "filters/replay/analysis/counterparts.h"
#include "filters/replay/predict/predict.h"
#include "monitor/base/decimal.h"

/* A node is to blame, or a victim, if it has at least this share of what the first one has. */
#define CULPRIT_SHARE 0.4
#define VICTIM_SHARE 0.1
/* A time over the mean by this factor is more than chance. */
#define CLEAR_SURPLUS 1.02
/* A stretch is a step's work, and no gap in the exchange after it, if it lasts at least this share of the main code's
 * mean; and if its own code is rare, or has a mean of at least that share. */
#define STEP_SHARE (1. / 16)
#define STEP_CODE_SHARE (1. / 4)
/* What runs less often than this share of the steps is no part of each step. */
#define RARE_SHARE (1. / 8)

/* The amounts of one place, node by node. */
struct shares {
	struct trace *trace;
	const struct survey *survey;
	const struct map *counterparts;
	double *time, *blame;
	bool *marked, *guilty;
};

static const char *kind_of(const struct code_place *place)
{
	struct call_type type = call_type(place->key.name);
	if (place->key.use == USE_COMPUTING)
		return "computing";
	if (place->key.use == USE_IO)
		return "io";
	if (place->key.use == USE_OTHER)
		return "foreign";
	if (type.foreign)
		return "message";
	if (type.class == CALL_COLLECTIVE)
		return type.shape == SHAPE_BARRIER ? "barrier" : "collective";
	if (type.class == CALL_COMM || type.class == CALL_WIN_CREATE || type.class == CALL_WIN_FREE)
		return "setup";
	if (type.class == CALL_ONE_SIDED || call_synchronizes_window(type))
		return "one-sided";
	return type.class == CALL_OTHER || type.class == CALL_FINALIZE ? "other" : "message";
}

static int64_t mark(const struct shares *shares, const double *amounts, double share)
{
	double most = 0;
	int64_t count = 0;
	for (size_t i = 0; i < shares->trace->node_count; i++)
		most = fmax(most, amounts[i]);
	for (size_t i = 0; i < shares->trace->node_count; i++)
		count += shares->marked[i] = amounts[i] > 0 && amounts[i] >= share * most;
	return count;
}

static void add_rows(const struct shares *shares, double *amounts, const struct buffer *rows)
{
	BUFFER_EACH (rows, const struct cost *, row)
		amounts[node_index(shares->trace, (*row)->key.node)] += (*row)->time;
}

static void clear(const struct shares *shares, double *amounts)
{
	memset(amounts, 0, shares->trace->node_count * sizeof *amounts);
}

/* Of several nodes that are equally slow, only the last is waited for. This marks the others. */
static void mark_equals(const struct shares *shares)
{
	double least = INFINITY, sum = 0;
	int64_t present = 0;
	for (size_t i = 0; i < shares->trace->node_count; i++) {
		least = shares->marked[i] ? fmin(least, shares->time[i]) : least;
		sum += shares->time[i];
		present += shares->time[i] > 0;
	}
	double mean = sum / GREATER(present, 1), bar = (3 * least + mean) / 4;
	for (size_t i = 0; i < shares->trace->node_count; i++)
		shares->marked[i] |= least > CLEAR_SURPLUS * mean && shares->time[i] >= bar;
}

/* A node that passes a place now and then does its steps' work elsewhere, so it is no measure for the culprits. */
static void forget_rare_visitors(const struct shares *shares, const struct code_place *place)
{
	double *counts = shares->blame, most = 0;
	clear(shares, counts);
	BUFFER_EACH (&place->spent, const struct cost *, row) {
		int64_t index = node_index(shares->trace, (*row)->key.node);
		counts[index] += (*row)->count;
		most = shares->marked[index] ? fmax(most, counts[index]) : most;
	}
	for (size_t i = 0; !place->key.name && i < shares->trace->node_count; i++)
		shares->time[i] *= shares->marked[i] || counts[i] >= RARE_SHARE * most;
}

/* Of its delay or, without one, of its time. */
static double share_asleep(const struct code_place *place)
{
	double slept = 0;
	BUFFER_EACH (place->delay ? &place->caused : &place->spent, const struct cost *, row)
		slept += (*row)->slept;
	return slept / (double)GREATER(place->delay ?: place->time, 1);
}

/* How often a peer runs the place's code, over how often a culprit does. */
static void write_peer_turns(const struct shares *shares, const struct code_place *place, double peers_a_culprit,
			     struct sink *sink)
{
	double turns[2] = {0};
	BUFFER_EACH (&place->spent, const struct cost *, row) {
		int64_t index = node_index(shares->trace, (*row)->key.node);
		turns[shares->marked[index]] += shares->time[index] > 0 ? (double)((*row)->count - (*row)->direct) : 0;
	}
	fact_ratio(sink, "peer-turns", turns[false], turns[true] * peers_a_culprit);
}

/* Names the culprits, and sets them against the other nodes. */
static void write_culprits(const struct shares *shares, const struct code_place *place, struct sink *sink)
{
	clear(shares, shares->time);
	clear(shares, shares->blame);
	add_rows(shares, shares->time, &place->spent);
	add_rows(shares, shares->blame, &place->caused);
	if (place->key.use != USE_COMPUTING || place->delay == 0)
		add_rows(shares, shares->blame, &place->spent);
	int64_t culprits = mark(shares, shares->blame, CULPRIT_SHARE), peers = 0;
	if (place->key.use == USE_COMPUTING) {
		forget_rare_visitors(shares, place);
		mark_equals(shares);
		culprits = noise_slots(shares->trace, shares->survey, place, shares->time, shares->marked, sink);
	}
	double here[2] = {0}, anywhere[2] = {0}, most = 0;
	for (size_t i = 0; i < shares->trace->node_count; i++) {
		here[shares->marked[i]] += shares->time[i];
		most = fmax(most, shares->marked[i] * shares->time[i]);
		anywhere[shares->marked[i]] += shares->survey->nodes[i].spent[USE_COMPUTING];
		peers += shares->time[i] > 0 && !shares->marked[i];
	}
	int64_t others = shares->trace->node_count - culprits;
	fact_nodes(sink, "culprits", shares->trace, shares->marked);
	fact_integer(sink, "culprit-count", culprits);
	fact_integer(sink, "peer-count", peers);
	fact_seconds(sink, "culprit-time", here[true] / GREATER(culprits, 1));
	fact_seconds(sink, "peer-time", here[false] / GREATER(peers, 1));
	fact_seconds(sink, "lead", fmax(most - (here[true] + here[false]) / GREATER(culprits + peers, 1), 0));
	fact_seconds(sink, "culprit-computing", anywhere[true] / GREATER(culprits, 1));
	fact_seconds(sink, "others-computing", anywhere[false] / GREATER(others, 1));
	if (place->key.use == USE_COMPUTING && peers)
		write_peer_turns(shares, place, (double)peers / (double)GREATER(culprits, 1), sink);
	if (place->key.use == USE_COMPUTING && share_asleep(place) <= 0.5)
		routine_slots(shares->trace, shares->survey, place, (struct sides){shares->marked, shares->time}, sink);
	for (size_t i = 0; i < shares->trace->node_count; i++) {
		shares->guilty[i] =
			shares->marked[i] && culprits <= others; /* among many, each also waits for the rest */
		shares->marked[i] = shares->time[i] > 0 && !shares->marked[i];
	}
	fact_nodes(sink, "peers", shares->trace, shares->marked);
	for (size_t i = 0; i < shares->trace->node_count; i++)
		shares->marked[i] = shares->time[i] > 0;
	fact_nodes(sink, "nodes", shares->trace, shares->marked);
}

static void write_victims(const struct shares *shares, const struct code_place *place, const struct costs *waits,
			  struct sink *sink)
{
	double waiting = 0, wrong_order = 0;
	clear(shares, shares->blame);
	COSTS_EACH (waits, row) {
		if (row->key.code.name != place->held_in.name || row->key.code.site != place->held_in.site)
			continue;
		int64_t index = node_index(shares->trace, row->key.node);
		shares->blame[index] += shares->guilty[index] ? 0 : row->time;
		waiting += row->time;
		wrong_order += row->key.use == WAIT_WRONG_ORDER ? row->time : 0;
	}
	mark(shares, shares->blame, VICTIM_SHARE);
	fact_symbol(sink, "pattern", use_names[place->pattern]);
	fact_ratio(sink, "passed-on", place->delay - place->direct, place->delay);
	fact_ratio(sink, "wrong-order", wrong_order, waiting);
	fact_nodes(sink, "victims", shares->trace, shares->marked);
	fact_word(sink, "victim-call", place->held_in.name);
	fact_word(sink, "victim-site", place->held_in.site);
	fact_word(sink, "victim-way", way_to_call(shares->survey, place->held_in));
	fact_word(sink, "victim-setting", place->held_in.site ? settings_name(place->held_in.site) : NULL);
}

/* The survey's entries for a place: one for a call or a region, else one for each call that comes before it. */
static struct code_survey surveyed(const struct shares *shares, const struct code_place *place)
{
	struct code_survey sum = {0};
	bool region = place->key.use == USE_COMPUTING && place->key.name;
	MAP_EACH (&shares->survey->codes, struct code_survey, code) {
		if (code->key.name != place->key.name ||
		    work_site(shares->counterparts, code->key) != (region ? NULL : place->key.site))
			continue;
		sum.count = capped_sum(sum.count, code->count);
		sum.brief += code->brief;
		sum.squares += code->squares;
		sum.scatter += code->scatter;
		sum.dozed = capped_sum(sum.dozed, code->dozed);
		sum.sends += code->sends;
		sum.receives += code->receives;
		sum.bytes = capped_sum(sum.bytes, code->bytes);
	}
	return sum;
}

static double mean_of(const struct cost *row)
{
	return (double)row->time / GREATER(row->count, 1);
}

/* How often the main culprit does the work. A step in which it has next to nothing to do counts too, if another node
 * works then. */
static int64_t steps_between_calls(const struct survey *survey, const struct code_place *place)
{
	const struct cost *main = NULL;
	int64_t steps = 0;
	BUFFER_EACH (&place->spent, const struct cost *, row) {
		const struct code_survey *code = map_find(&survey->codes, &(*row)->key.code);
		if ((*row)->key.node != costliest_row(place)->key.node)
			continue;
		main = main ?: *row;
		if (code &&
		    (mean_of(*row) >= STEP_CODE_SHARE * mean_of(main) || (*row)->count < RARE_SHARE * main->count))
			steps += LESSER((*row)->count, stretches_of_length(code, STEP_SHARE * mean_of(main)));
	}
	return steps;
}

static int64_t steps_in_region(const struct code_survey *region)
{
	return region ? stretches_of_length(region, STEP_SHARE * region->sum / region->count) : 0;
}

static void write_longest(const struct code_place *place, struct sink *sink)
{
	const struct cost *longest = NULL;
	int64_t elsewhere = 0;
	BUFFER_EACH (&place->spent, const struct cost *, row)
		longest = !longest || (*row)->worst.time > longest->worst.time ? *row : longest;
	BUFFER_EACH (&place->spent, const struct cost *, row)
		elsewhere = (*row)->key.node == longest->key.node ? elsewhere : GREATER(elsewhere, (*row)->worst.time);
	if (!longest || longest->worst.time / 2 < elsewhere)
		return;
	fact_seconds(sink, "longest", (double)longest->worst.time);
	fact_integer(sink, "longest-on", longest->key.node);
}

static void write_computing(const struct shares *shares, const struct code_place *place, struct sink *sink)
{
	struct code_survey all = surveyed(shares, place);
	struct code code = place->key.name ? (struct code){.name = place->key.name} : costliest_row(place)->key.code;
	const struct code_survey *main = map_find(&shares->survey->codes, &code);
	fact_word(sink, "after", code.after);
	fact_integer(sink, "main-culprit", costliest_row(place)->key.node);
	write_longest(place, sink);
	fact_integer(sink, "count", all.count);
	fact_integer(sink, "steps", code.name ? steps_in_region(main) : steps_between_calls(shares->survey, place));
	fact_ratio(sink, "brief", main ? main->brief : 0, main ? main->count : 0);
	fact_ratio(sink, "variation", sqrt(all.scatter), sqrt(all.squares));
	fact_symbol(sink, "phase", place->phase);
	if (!main || !main->nap.length)
		return;
	fact_ratio(sink, "asleep", share_asleep(place), 1);
	fact_word(sink, "sleep-call", main->nap.call.name);
	fact_word(sink, "sleep-site", main->nap.call.site);
}

static void write_call(const struct shares *shares, const struct code_place *place, struct sink *sink)
{
	struct code_survey all = surveyed(shares, place);
	fact_integer(sink, "count", all.count);
	fact_word(sink, "name-setting", place->key.name ? settings_name(place->key.name) : NULL);
	fact_word(sink, "way", way_to_call(shares->survey, costliest_row(place)->key.code));
	fact_word(sink, "routine", routine_of_call(shares->survey, costliest_row(place)->key.code));
	fact_seconds(sink, "dozed", (double)all.dozed);
	fact_integer(sink, "sends", all.sends);
	fact_integer(sink, "receives", all.receives);
	fact_integer(sink, "bytes", all.bytes);
	file_slots(file_uses_of(shares->trace), costliest_row(place)->key.code, sink);
}

/* Its costliest instance: as a cause, unless it is a call that takes more time itself than it makes others wait. */
static const struct cost *shown_row(const struct code_place *place)
{
	const struct cost *shown = NULL;
	if (place->key.use == USE_COMPUTING || place->delay >= place->time)
		return place->worst;
	BUFFER_EACH (&place->spent, const struct cost *, row)
		shown = !shown || (*row)->worst.time > shown->worst.time ? *row : shown;
	return shown;
}

/* A cause counts each node that waits by itself, and an instance may hold up many. */
static double worst_cost(const struct code_place *place, const struct cost *shown)
{
	double waiters = 1;
	BUFFER_EACH (&place->spent, const struct cost *, row)
		if ((*row)->key.node == shown->key.node &&
		    memcmp(&(*row)->key.code, &shown->key.code, sizeof(struct code)) == 0)
			waiters = fmax((double)shown->count / (double)GREATER((*row)->count, 1), 1);
	return (double)shown->worst.time * waiters;
}

static void write_place(const struct shares *shares, const struct code_place *place, const struct costs *waits,
			struct sink *sink)
{
	const struct word *handle = place->key.use == USE_COMPUTING ? place->key.name : NULL;
	fact_begin(sink, "place");
	fact_symbol(sink, "kind", kind_of(place));
	fact_word(sink, "name", place->key.name);
	fact_word(sink, "site", costliest_row(place)->key.code.site);
	fact_seconds(sink, "time", place->time);
	fact_seconds(sink, "delay", place->delay);
	write_culprits(shares, place, sink);
	if (place->key.use == USE_COMPUTING)
		write_computing(shares, place, sink);
	else
		write_call(shares, place, sink);
	if (place->delay > 0)
		write_victims(shares, place, waits, sink);
	handle = handle ?: place->key.site ?: place->key.name;
	fact_word(sink, "setting", handle ? settings_name(handle) : NULL);
	const struct cost *shown = shown_row(place);
	int64_t begun = shares->survey->nodes[node_index(shares->trace, shown->key.node)].begun;
	fact_seconds(sink, "from", GREATER(shown->worst.from, begun));
	fact_seconds(sink, "until", shown->worst.until);
	struct whereabouts where = whereabouts_of(phases_of(shares->trace), costliest_row(place)->key.code.site,
						  GREATER(shown->worst.from, begun), shown->worst.until,
						  worst_cost(place, shown) > (double)costliest_row(place)->time / 2);
	fact_symbol(sink, "in-steps", where.in_steps ? "yes" : "no");
	fact_integer(sink, "loop-steps", (int64_t)where.steps);
	fact_end(sink);
}

int place_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	const struct costs *waits = waits_of(trace);
	struct map places = MAP_OF(struct code_place);
	int result = waits && file_uses_of(trace) && phases_of(trace) ? places_gather(trace, survey, &places) : -1;
	struct shares shares = {trace,
				survey,
				result == 0 ? counterparts_of(trace) : NULL,
				allocate(trace->node_count + 1, sizeof(double)),
				allocate(trace->node_count + 1, sizeof(double)),
				allocate(trace->node_count + 1, sizeof(bool)),
				allocate(trace->node_count + 1, sizeof(bool))};
	MAP_EACH (&places, struct code_place, place)
		if (result == 0)
			write_place(&shares, place, waits, sink);
	free(shares.time);
	free(shares.blame);
	free(shares.marked);
	free(shares.guilty);
	places_free(&places);
	return result;
}
