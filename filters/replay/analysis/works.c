#include "filters/replay/analysis/works.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/counterparts.h"

#define EQUAL 1.02 /* times that differ by less */

enum { LATE_MIN = 4 }; /* stretches */

/* Longer stretches get a share of their own if they are so many times as long, or if their share differs by so many
 * standard deviations. Both kinds need some samples. */
enum { APART_FACTOR = 2, APART_SAMPLES = 4 };
#define APART_MARGIN 2.5

struct sampled_work {
	struct code key;
	struct buffer rows;
	struct mix heavy, light; /* a node's mean, of those above the mean of all, and of the others */
	size_t nodes;
};

struct late_code {
	struct code key;
	struct excess excess;
};

struct sampled_works {
	const struct map *counterparts;
	struct map all;
	struct map late; /* of struct late_code: all that have early stretches */
	struct mix run;
};

/* One node's rows of a work. */
struct node_rows {
	const struct cost *const *first;
	size_t count;
	double time;
};

static struct code key_of(const struct sampled_works *works, struct code code)
{
	return (struct code){code.name, .site = work_site(works->counterparts, code)};
}

static const struct sampled_work *work_with(const struct sampled_works *works, struct code code)
{
	return map_find(&works->all, (struct code[]){key_of(works, code)});
}

static struct node_rows rows_from(const struct sampled_work *work, size_t first)
{
	struct node_rows rows = {BUFFER_ITEMS(&work->rows, const struct cost *) + first, .count = 0};
	for (; first + rows.count < BUFFER_COUNT(&work->rows, const struct cost *) &&
	       rows.first[rows.count]->key.node == rows.first[0]->key.node;
	     rows.count++)
		rows.time += rows.first[rows.count]->time;
	return rows;
}

#define NODES_EACH(work, own) \
	for (struct node_rows own = rows_from(work, 0); own.count; \
	     own = rows_from(work, \
			     (size_t)(own.first - BUFFER_ITEMS(&(work)->rows, const struct cost *)) + own.count))

static struct node_rows rows_of_node(const struct sampled_work *work, int32_t node)
{
	size_t low = 0;
	for (size_t high = BUFFER_COUNT(&work->rows, const struct cost *); low < high;) {
		size_t middle = (low + high) / 2;
		if (BUFFER_ITEMS(&work->rows, const struct cost *)[middle]->key.node < node)
			low = middle + 1;
		else
			high = middle;
	}
	struct node_rows rows = rows_from(work, low);
	return rows.count && rows.first[0]->key.node == node ? rows : (struct node_rows){0};
}

static void mix_rows(struct mix *mix, struct node_rows rows)
{
	for (size_t i = 0; i < rows.count; i++)
		mix_add(mix, rows.first[i]);
}

static int by_node(const void *left, const void *right)
{
	const struct cost *a = *(const struct cost *const *)left, *b = *(const struct cost *const *)right;
	return ORDER(a->key.node, b->key.node) ?: ORDER(a, b);
}

static void divide(struct sampled_work *work)
{
	double time = 0;
	BUFFER_SORT(&work->rows, const struct cost *, by_node);
	NODES_EACH (work, own) {
		time += own.time;
		work->nodes++;
	}
	work->heavy = work->light = mix_new();
	work->heavy.divisor = work->light.divisor = 0;
	NODES_EACH (work, own) {
		struct mix *side = own.time > time / (double)work->nodes ? &work->heavy : &work->light;
		mix_rows(side, own);
		side->divisor++;
	}
}

/* Sets the stretches with that bit in their pattern against the others. Only one code counts, or its first
 * step after set-up would be set against all the others. The caller frees both mixes. */
static void mix_by(const struct cost *const *rows, size_t count, struct code code, uint16_t bit, struct mix mixes[2])
{
	mixes[false] = mixes[true] = mix_new();
	for (size_t i = 0; i < count; i++)
		if (memcmp(&rows[i]->key.code, &code, sizeof code) == 0)
			mix_add(&mixes[(rows[i]->key.pattern & bit) != 0], rows[i]);
}

/* Where all nodes are slow in the same steps, nobody waits for that. So the nodes that come late are set against those
 * that come early, if both are common. */
static struct excess excess_of_late(const struct sampled_work *work, struct code code, const struct mix *run)
{
	struct mix mixes[2], *late = &mixes[false], *early = &mixes[true];
	mix_by(BUFFER_ITEMS(&work->rows, const struct cost *), BUFFER_COUNT(&work->rows, const struct cost *), code,
	       STRETCHES_EARLY, mixes);
	late->divisor = late->wholes;
	early->divisor = early->wholes;
	bool common = fmin(late->wholes, early->wholes) >= LATE_MIN && early->wholes >= late->wholes / 2;
	struct excess excess = common ? excess_find(late, early, run) : (struct excess){.state = EXCESS_UNSAMPLED};
	excess.of_late = true;
	mix_free(late);
	mix_free(early);
	return excess;
}

static void *gather(struct trace *trace)
{
	const struct costs *sampled = sampled_of(trace);
	const struct map *counterparts = sampled ? counterparts_of(trace) : NULL;
	if (!counterparts)
		return NULL;
	struct sampled_works *works = allocate(1, sizeof *works);
	*works = (struct sampled_works){counterparts, MAP_OF(struct sampled_work), MAP_OF(struct late_code), mix_new()};
	COSTS_EACH (sampled, row) {
		struct sampled_work *work = map_get(&works->all, (struct code[]){key_of(works, row->key.code)});
		if (row->key.pattern & STRETCHES_EARLY && row->count >= LATE_MIN)
			map_get(&works->late, &row->key.code);
		*BUFFER_PUSH(&work->rows, const struct cost *) = row;
		mix_add(&works->run, row);
	}
	MAP_EACH (&works->all, struct sampled_work, work)
		divide(work);
	MAP_EACH (&works->late, struct late_code, code)
		code->excess = excess_of_late(work_with(works, code->key), code->key, &works->run);
	return works;
}

static void release(void *memory)
{
	struct sampled_works *works = memory;
	MAP_EACH (&works->all, struct sampled_work, work) {
		buffer_free(&work->rows);
		mix_free(&work->heavy);
		mix_free(&work->light);
	}
	map_free(&works->all);
	map_free(&works->late);
	mix_free(&works->run);
	free(works);
}

REMEMBERED(const struct sampled_works, sampled_works_of, gather, release)

const struct mix *mix_of_run(const struct sampled_works *works)
{
	return &works->run;
}

const struct buffer *rows_of_work(const struct sampled_works *works, struct code code)
{
	static const struct buffer none;
	const struct sampled_work *work = work_with(works, code);
	return work ? &work->rows : &none;
}

struct excess excess_in_time(const struct sampled_works *works, const struct cost *const *rows, size_t count,
			     struct code code, double delay)
{
	const struct late_code *late = map_find(&works->late, &code);
	if (late && late->excess.state != EXCESS_UNSAMPLED)
		return late->excess;
	struct mix mixes[2], *longer = &mixes[true], *shorter = &mixes[false];
	mix_by(rows, count, code, STRETCHES_LONGER, mixes);
	longer->divisor = longer->stretches;
	shorter->divisor = shorter->stretches;
	double surplus = longer->time - longer->stretches * shorter->time / fmax(shorter->stretches, 1);
	bool fits = shorter->stretches > 0 && delay >= surplus / 4 && surplus >= delay / (2.0 * (double)count);
	struct excess excess =
		fits ? excess_find(longer, shorter, &works->run) : (struct excess){.state = EXCESS_UNSAMPLED};
	mix_free(longer);
	mix_free(shorter);
	return excess;
}

const struct word *routine_to_blame(const struct sampled_works *works, int32_t node, struct code code, int64_t delay)
{
	const struct sampled_work *work = work_with(works, code);
	struct node_rows own = work ? rows_of_node(work, node) : (struct node_rows){0};
	if (!own.count)
		return NULL;
	struct mix mix = mix_new(), none = mix_new();
	mix_rows(&mix, own);
	struct excess excess;
	if (own.time * work->light.divisor > EQUAL * work->light.time)
		excess = excess_find(&mix, &work->light, &works->run);
	else if (work->nodes == 1 || !delay)
		excess = excess_find(&mix, &none, &works->run);
	else
		excess = excess_in_time(works, own.first, own.count, code, (double)delay);
	mix_free(&mix);
	return excess.state == EXCESS_NAMED ? excess.path->routine : NULL;
}

/* A node's stretches of one code, by pattern. */
struct code_classes {
	struct code key;
	struct class_sums {
		double time, held; /* the latter is the routine's */
		int64_t stretches, samples;
	} of[2];
	int64_t bar;
};

static bool lie_apart(const struct code_classes *code)
{
	const struct class_sums *longer = &code->of[STRETCHES_LONGER], *shorter = &code->of[STRETCHES_SHORTER];
	if (longer->samples < APART_SAMPLES || shorter->samples < APART_SAMPLES)
		return false;
	double share = (longer->held + shorter->held) / fmax(longer->time + shorter->time, 1);
	double deviation = sqrt(share * (1 - share) * (1 / (double)longer->samples + 1 / (double)shorter->samples));
	return longer->time * (double)shorter->stretches > APART_FACTOR * shorter->time * (double)longer->stretches ||
	       fabs(longer->held / fmax(longer->time, 1) - shorter->held / fmax(shorter->time, 1)) >
		       APART_MARGIN * deviation;
}

/* Of all a node's rows of a work, the routine has `held` by their samples, and `wanted` as far as can be told. */
struct holding {
	double time, held, wanted;
};

/* What is missing comes out of the other routines' time, evenly. */
static void add_share(struct map *shares, struct routine_share share, double counted, struct holding all)
{
	share.counted = counted;
	share.share = all.wanted <= all.held
			      ? counted * all.wanted / fmax(all.held, 1)
			      : fmin(counted + (1 - counted) * (all.wanted - all.held) / (all.time - all.held), 1);
	*(struct routine_share *)map_get(shares, &share.key) = share;
}

static void add_shares(struct map *shares, int32_t node, const struct code_classes *code, struct holding all)
{
	const struct class_sums *of = code->of;
	if (of[0].held + of[1].held == 0 && all.wanted <= all.held)
		return;
	struct routine_share share = {{node, STRETCHES_SHORTER, code->key}, .bar = code->bar};
	if (!lie_apart(code))
		add_share(shares, share, (of[0].held + of[1].held) / fmax(of[0].time + of[1].time, 1), all);
	else
		for (; share.key.pattern < (int32_t)COUNT(code->of); share.key.pattern++)
			add_share(shares, share, of[share.key.pattern].held / fmax(of[share.key.pattern].time, 1), all);
}

/* `rest` is what each node spends on other routines, or NaN if each node's own samples must tell. */
static void share_out(struct node_rows own, const struct word *routine, double rest, struct map *shares)
{
	struct map codes = MAP_OF(struct code_classes);
	double held = 0, sampled = 0, off = 0;
	for (size_t i = 0; i < own.count; i++) {
		const struct cost *row = own.first[i];
		struct code_classes *code = map_get(&codes, &row->key.code);
		struct class_sums *sums = &code->of[row->key.pattern & STRETCHES_LONGER];
		int64_t time = frame_of(row->key.path, routine) ? row->time : 0;
		sums->time += (double)row->time;
		sums->held += (double)time;
		*(row->key.path ? &sums->samples : &sums->stretches) += row->count;
		code->bar = GREATER(code->bar, row->worst.time);
		held += time;
		sampled += row->key.path ? row->time : 0;
		off += frame_of(row->key.path, word_of(ROUTINE_OFF_CPU)) ? row->time : 0;
	}
	double wanted = isnan(rest) ? held * own.time / fmax(sampled, 1) : fmax(own.time - off - rest, 0);
	MAP_EACH (&codes, struct code_classes, code)
		add_shares(shares, own.first[0]->key.node, code, (struct holding){own.time, held, wanted});
	map_free(&codes);
}

struct routine_share *share_of_row(const struct map *shares, const struct cost *row)
{
	return map_find(shares, &(struct share_key){row->key.node, row->key.pattern & STRETCHES_LONGER, row->key.code})
		       ?: map_find(shares, &(struct share_key){row->key.node, STRETCHES_SHORTER, row->key.code});
}

void routine_shares(const struct sampled_works *works, const struct word *routine, struct map *shares)
{
	MAP_EACH (&works->all, struct sampled_work, work) {
		struct excess excess = excess_of(&work->heavy, &work->light, routine);
		bool whole = excess.whole && routine != word_of(ROUTINE_OFF_CPU);
		double rest = whole ? (work->light.time - work->light.off) / work->light.divisor - excess.light : NAN;
		NODES_EACH (work, own)
			share_out(own, routine, rest, shares);
	}
}
