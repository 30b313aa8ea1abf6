/* The analyses, as passes over a graph that all ranks of its group make together. Each gives -1 with a fault.
 * Rows go into a MAP_OF(struct cost); all ranks' rows together are the result. */
#pragma once

#include "filters/replay/analysis/analysis.h"

int spending_pass(const struct graph *, struct map *rows);
int causes_pass(const struct graph *, const struct map *counterparts, struct map *rows);
int critical_path_pass(const struct graph *, struct map *rows);
