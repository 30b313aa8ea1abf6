/* How a measure of the steps goes through a phase, in figures that a few disturbed steps do not move. */
#pragma once

#include "filters/model/phases.h"

enum { SERIES_BLOCKS = 20 };

enum step_measure {
	MEASURE_TIME,
	MEASURE_WORK,	   /* a node's mean computing and I/O */
	MEASURE_IMBALANCE, /* what the slowest node has beyond that */
	MEASURE_SLOWEST,   /* both together */
};

double step_measure(const struct step_sums *, enum step_measure);

/* The steps from `first` to `last`, in blocks of about equal length. */
struct step_series {
	uint64_t first, last;
	size_t blocks;
	double medians[SERIES_BLOCKS];
	double start, end; /* the value at the first step and at the last */
	double median;
	int direction; /* 1 or -1 if it rises or falls little by little, in a way that chance does not explain; else 0
			*/
};

struct step_series series_of(const struct steps *, uint64_t first, uint64_t last, enum step_measure);

/* The share of those steps that take about as long as their median. */
double series_alike(const struct steps *, uint64_t first, uint64_t last);

/* A block's first step. That of block `blocks` follows the last. */
uint64_t series_block_start(const struct step_series *, size_t block);

/* Sorts the values. */
double median_of(double *values, size_t count);
