/* Two runs compared step against step, so that their lengths need not be equal. */
#pragma once

#include "filters/model/phases.h"
#include "filters/text/provider.h"

enum step_part { PART_ALL, PART_COMPUTING, PART_IO, PART_CALLS, STEP_PARTS };

/* The steps that two phases both have, from their starts. Times are a step's mean. */
struct paired_phase {
	size_t number; /* 0 for all steps, where the runs have different numbers of phases */
	uint64_t steps[2], common;
	struct paired_times {
		double times[2];
		double spread; /* of the difference, from one part of the phase to another */
		bool real;     /* the difference is beyond that, and 1% of a step or more */
	} parts[STEP_PARTS];
};

/* Gives their number, which is 0 unless both runs have steps; or -1 with a fault. */
int pair_phases(const struct place *, struct paired_phase pairs[PHASES_MAX]);

/* diff/A/B/steps */
placed_table_function diff_steps_table;
