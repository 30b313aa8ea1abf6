/* The analyses, as passes over a graph that all ranks of its crew make together. Each gives -1 with a fault.
 * Rows go into a MAP_OF(struct cost); all ranks' rows together are the result. */
#pragma once

#include "filters/replay/graph.h"
#include "filters/replay/predict.h"

int spending_pass(const struct graph *, struct map *rows);
int causes_pass(const struct graph *, const struct map *counterparts, struct map *rows);
int critical_path_pass(const struct graph *, struct map *rows);

/* These give every rank the whole result. The last two want a graph in which nothing goes backward. */
int model_pass(const struct graph *, struct model *);
int efficiency_pass(const struct graph *, const struct model *, struct efficiency *);

/* Works out the ratios from the times. */
void efficiency_divide(struct efficiency *);
