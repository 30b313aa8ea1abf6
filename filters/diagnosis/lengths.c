#include "filters/diagnosis/lengths.h"

#include <math.h>

enum { INSTANCES_MIN = 8 };

void lengths_add(struct lengths *lengths, int64_t nanoseconds)
{
	int bin = (int)fmin(LENGTH_BINS_AN_OCTAVE * log2(fmax((double)nanoseconds, 1)), LENGTH_BINS - 1);
	lengths->bins[bin].count++;
	lengths->bins[bin].sum += (double)nanoseconds;
}

/* The time of so many of the quickest. */
static double quickest(const struct lengths *lengths, double brief, double all, double count)
{
	double time = all;
	for (int bin = 0; bin < LENGTH_BINS; bin++)
		time -= lengths->bins[bin].sum;
	time *= fmin(count / fmax(brief, 1), 1);
	count -= brief;
	for (int bin = 0; bin < LENGTH_BINS && count > 0; count -= lengths->bins[bin++].count)
		time += lengths->bins[bin].sum * fmin(count / fmax(lengths->bins[bin].count, 1), 1);
	return time;
}

double lengths_steady_share(const struct lengths *lengths, int64_t brief, double all, int64_t gaps)
{
	double count = (double)(brief - gaps), in_gaps = quickest(lengths, (double)brief, all, (double)gaps);
	for (int bin = 0; bin < LENGTH_BINS; bin++)
		count += lengths->bins[bin].count;
	double quick = quickest(lengths, (double)brief, all, (double)gaps + count / 4) - in_gaps;
	return count < INSTANCES_MIN || all <= 0 ? 1 : (in_gaps + 4 * quick) / all;
}
