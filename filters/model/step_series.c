#include "filters/model/step_series.h"

#include <math.h>
#include <stdlib.h>

enum { PICKS = 255, BLOCKS_MIN = 8 };

#define LEAST_AGREEMENT 0.7 /* Kendall's tau. One jump in the middle, as when another job starts, gives 0.5. */
#define LEAST_CHANGE 1.1
#define ALIKE 1.5 /* by which such steps may differ from the usual one */

double step_measure(const struct step_sums *step, enum step_measure measure)
{
	double work = step->computing + step->io;
	double values[] = {step->time, work, (double)step->most - work, (double)step->most};
	return values[measure];
}

static int by_value(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static void sort_by_insertion(double *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		double value = values[i];
		size_t place = i;
		for (; place && values[place - 1] > value; place--)
			values[place] = values[place - 1];
		values[place] = value;
	}
}

double median_of(double *values, size_t count)
{
	enum { FEW = 16 };
	if (count > FEW)
		qsort(values, count, sizeof *values, by_value);
	else
		sort_by_insertion(values, count);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

uint64_t series_block_start(const struct step_series *series, size_t block)
{
	return series->first + (series->last - series->first + 1) * block / series->blocks;
}

/* Of a long block it takes some steps, at uneven distances so as not to fall in with the program's rhythm. */
static size_t pick(const struct steps *steps, uint64_t first, uint64_t count, enum step_measure measure,
		   double values[PICKS])
{
	size_t picks = LESSER(count, PICKS);
	for (size_t i = 0; i < picks; i++) {
		uint64_t step = first + i * count / picks + (i * 0x9e3779b97f4a7c15 >> 32) % (count / picks);
		struct step_sums sums = steps_sums(steps, step);
		values[i] = step_measure(&sums, measure);
	}
	return picks;
}

static double block_median(const struct steps *steps, uint64_t first, uint64_t count, enum step_measure measure)
{
	double values[PICKS];
	return median_of(values, pick(steps, first, count, measure, values));
}

double series_alike(const struct steps *steps, uint64_t first, uint64_t last)
{
	double values[PICKS], alike = 0;
	size_t picks = pick(steps, first, last - first + 1, MEASURE_TIME, values);
	median_of(values, picks);
	double usual = values[picks / 2]; /* one of them, even if short and long ones take turns */
	for (size_t i = 0; i < picks; i++)
		alike += values[i] * ALIKE >= usual && values[i] <= ALIKE * usual;
	return alike / (double)picks;
}

/* A block's median stands for its middle, and the end lies half a block further out. */
static double outer_value(double outermost, double third)
{
	return outermost + fmax(-outermost / 2, fmin(outermost / 2, (outermost - third) / 4));
}

static int direction_of(const struct step_series *series)
{
	double low = fmin(series->start, series->end), high = fmax(series->start, series->end), agreement = 0;
	int sign = ORDER(series->end, series->start);
	size_t between = 0, count = series->blocks;
	for (size_t i = 0; i < count; i++) {
		between += fabs(series->medians[i] - (low + high) / 2) < 0.35 * (high - low);
		for (size_t k = i + 1; k < count; k++)
			agreement += sign * ORDER(series->medians[k], series->medians[i]);
	}
	bool steady = agreement >= LEAST_AGREEMENT * (double)(count * (count - 1)) / 2;
	return steady && 5 * between >= count && high > LEAST_CHANGE * low ? sign : 0;
}

struct step_series series_of(const struct steps *steps, uint64_t first, uint64_t last, enum step_measure measure)
{
	uint64_t count = last - first + 1;
	struct step_series series = {first, last,
				     .blocks = LESSER(count, GREATER(BLOCKS_MIN, LESSER(count / 3, SERIES_BLOCKS)))};
	double *medians = series.medians;
	for (size_t i = 0; i < series.blocks; i++) {
		uint64_t from = series_block_start(&series, i);
		medians[i] = block_median(steps, from, series_block_start(&series, i + 1) - from, measure);
	}
	size_t end = series.blocks - 1;
	bool long_blocks = count >= 3 * BLOCKS_MIN;
	series.start = long_blocks ? outer_value(medians[0], medians[2]) : medians[0];
	series.end = long_blocks ? outer_value(medians[end], medians[end - 2]) : medians[end];
	series.median = block_median(steps, first, count, measure);
	series.direction = series.blocks >= BLOCKS_MIN ? direction_of(&series) : 0;
	return series;
}
