/* Which sampled routines changed from one run to another by more than chance explains. */
#pragma once

#include "filters/model/paths.h"
#include "filters/text/provider.h"

struct changed_routine {
	const struct stack_frame *path; /* ends in it, in the run where it takes longer */
	double times[2];		/* on the average node of each run */
	bool exact; /* it alone explains the change in computing, which is measured and not sampled */
};

/* Adds a struct changed_routine for each whose change is `least` or more, the largest first. An exact one has its time
 * with what it calls, and any other its own. -1 with a fault. */
int changed_routines(const struct place *, double least, struct buffer *changed);
