/* What tells work from noise, in a trace with samples. */
#pragma once

#include "filters/diagnosis/facts.h"
#include "filters/diagnosis/places.h"

/* For computing, given each node's time there and the nodes that others wait for, by their place in the trace.
 * It takes the time for which nodes were preempted out of `time`. Where noise hides who is late, the culprits
 * become those that are slower even so, if there are any. It writes the slots on noise, and counts the culprits. */
int64_t noise_slots(struct trace *, const struct survey *, const struct code_place *, double *time, bool *culprit,
		    struct sink *);

/* The `preemption` fact. */
facts_part preemption_fact;
