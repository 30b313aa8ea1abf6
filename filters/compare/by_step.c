/* Step k of one run is set against step k of the other, so drift and work that is done every Nth step cancel. Steps in
 * a row are slow together, so the spread is that of blocks of them, and more steps do not make it vanish. */
#include "filters/compare/by_step.h"

#include <math.h>

#include "filters/model/gaps.h"

enum { BLOCKS = 16 };
#define LEAST_CHANGE 0.01
#define STANDARD_ERRORS 3.3 /* which matter where the blocks are few */

static void add_step(double sums[STEP_PARTS], struct step_sums step)
{
	sums[PART_ALL] += step.time;
	sums[PART_COMPUTING] += step.computing;
	sums[PART_IO] += step.io;
	sums[PART_CALLS] += fmax(step.time - step.computing - step.io, 0);
}

static void judge(struct paired_times *part, const double *differences, size_t blocks, double step)
{
	double change = part->times[1] - part->times[0], squares = 0;
	for (size_t i = 0; i < blocks; i++)
		squares += (differences[i] - change) * (differences[i] - change);
	part->spread = sqrt(squares / fmax((double)blocks - 1, 1)) * fmax(1, STANDARD_ERRORS / sqrt((double)blocks));
	part->real = blocks > 1 && fabs(change) > part->spread && fabs(change) >= LEAST_CHANGE * step;
}

static struct paired_phase pair(const struct steps *const steps[2], const struct phase sides[2], size_t number)
{
	struct paired_phase paired = {
		number, .steps = {sides[0].last - sides[0].first + 1, sides[1].last - sides[1].first + 1}};
	uint64_t common = paired.common = LESSER(paired.steps[0], paired.steps[1]);
	size_t blocks = LESSER(common, BLOCKS);
	double differences[STEP_PARTS][BLOCKS] = {{0}};
	for (size_t block = 0; block < blocks; block++) {
		uint64_t from = common * block / blocks, until = common * (block + 1) / blocks;
		double sums[2][STEP_PARTS] = {{0}};
		for (int side = 0; side < 2; side++)
			for (uint64_t i = from; i < until; i++)
				add_step(sums[side], steps_sums(steps[side], sides[side].first + i));
		for (size_t i = 0; i < STEP_PARTS; i++) {
			differences[i][block] = (sums[1][i] - sums[0][i]) / (double)(until - from);
			paired.parts[i].times[0] += sums[0][i] / (double)common;
			paired.parts[i].times[1] += sums[1][i] / (double)common;
		}
	}
	for (size_t i = 0; i < STEP_PARTS; i++)
		judge(&paired.parts[i], differences[i], blocks, paired.parts[PART_ALL].times[0]);
	return paired;
}

int pair_phases(const struct place *place, struct paired_phase pairs[PHASES_MAX])
{
	if (gaps_refuse(place->first->trace) < 0 || gaps_refuse(place->second->trace) < 0)
		return -1;
	const struct phases *a = phases_of(place->first->trace), *b = a ? phases_of(place->second->trace) : NULL;
	if (!b)
		return -1;
	const struct steps *steps[] = {a->steps, b->steps};
	int count = 0;
	if (!a->steps->count || !b->steps->count)
		return 0;
	for (size_t i = 1; a->last == b->last && i < a->last; i++)
		pairs[count++] = pair(steps, (struct phase[]){a->of[i], b->of[i]}, i);
	if (!count)
		pairs[count++] =
			pair(steps, (struct phase[]){{1, a->steps->count, NONE}, {1, b->steps->count, NONE}}, 0);
	return (steps_status(a->steps) | steps_status(b->steps)) < 0 ? -1 : count;
}

int diff_steps_table(const struct place *place, struct table *table)
{
	static const char *const names[STEP_PARTS] = {"all", "computing", "io", "calls"};
	struct paired_phase pairs[PHASES_MAX];
	int count = pair_phases(place, pairs);
	if (count < 0)
		return -1;
	table_begin(table, TABLE_ALIGNED, "phase part steps_a steps_b time_a time_b change percent spread real");
	for (const struct paired_phase *paired = pairs; paired < pairs + count; paired++)
		for (size_t i = 0; i < STEP_PARTS; i++) {
			const struct paired_times *part = &paired->parts[i];
			table_optional(table, (int64_t)paired->number, 0);
			table_text(table, names[i]);
			table_integer(table, (int64_t)paired->steps[0]);
			table_integer(table, (int64_t)paired->steps[1]);
			table_seconds(table, llround(part->times[0]));
			table_seconds(table, llround(part->times[1]));
			table_seconds(table, llround(part->times[1]) - llround(part->times[0]));
			table_percent(table, part->times[1] - part->times[0], part->times[0]);
			table_seconds(table, llround(part->spread));
			table_text(table, part->real ? "yes" : "no");
		}
	return 0;
}
