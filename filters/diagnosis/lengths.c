#include "filters/diagnosis/lengths.h"

#include <math.h>

enum { INSTANCES_MIN = 8 };

void lengths_add(struct lengths *lengths, int64_t nanoseconds)
{
	int bin = (int)fmin(LENGTH_BINS_AN_OCTAVE * log2(fmax((double)nanoseconds, 1)), LENGTH_BINS - 1);
	lengths->bins[bin].count++;
	lengths->bins[bin].sum += (double)nanoseconds;
}

double lengths_steady_share(const struct lengths *lengths, int64_t brief, double all)
{
	double count = (double)brief, sum = 0;
	for (int bin = 0; bin < LENGTH_BINS; bin++) {
		count += lengths->bins[bin].count;
		sum += lengths->bins[bin].sum;
	}
	double wanted = count / 4 - (double)brief, quick = (all - sum) * fmin(count / 4 / fmax((double)brief, 1), 1);
	for (int bin = 0; bin < LENGTH_BINS && wanted > 0; wanted -= lengths->bins[bin++].count)
		quick += lengths->bins[bin].sum * fmin(wanted / fmax(lengths->bins[bin].count, 1), 1);
	return count < INSTANCES_MIN || all <= 0 ? 1 : 4 * quick / all;
}
