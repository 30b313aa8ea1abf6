/* The few steps of a phase that take much longer than those around them. */
#pragma once

#include "filters/model/step_series.h"

struct slow_steps {
	const struct steps *steps;
	struct step_series usual;
	uint64_t from;		/* the first step that is not part of a slow start */
	double least_excess;	/* of a slow step, where there is no period */
	double start_excess;	/* of those before it, over a usual step */
	uint64_t period, first; /* if they are every so many steps, from that one on; else both 0 */
	uint64_t count, worst;
	double time, excess; /* of them all */
};

/* Only the run's first steps can be a slow start. */
struct slow_steps slow_steps_find(const struct steps *, uint64_t first, uint64_t last);

bool slow_steps_have(const struct slow_steps *, uint64_t step);
