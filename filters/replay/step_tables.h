/* tally/steps and tune/phases. */
#pragma once

#include "filters/model/phases.h"
#include "filters/model/step_samples.h"
#include "filters/text/table.h"

table_function steps_table, phases_table;

/* Visits the steps in order, each with a node's mean waiting in it. -1 with a fault. */
typedef void step_visitor(void *context, uint64_t step, const struct step_sums *, double waiting);
int steps_each(const struct steps *, step_visitor *, void *context);

/* For each phase, the routine that takes most of its computing. -1 with a fault. */
int phase_routines(const struct phases *, struct busiest routines[PHASES_MAX]);
