/* Spreads some work evenly over the nodes, phase by phase. A phase ends with a blocking collective in which all nodes
 * wait for all. It serves a replay in one process, which asks as each node enters its next phase. */
#pragma once

#include "filters/replay/graph.h"

struct balance;

/* A NULL name stands for all computing. NULL with a fault. */
struct balance *balance_open(const struct graph *, const struct word *name);
int balance_close(struct balance *);

/* What a stretch lasts once the work is spread. It must be told every step of a node, in order. */
int64_t balance_step(struct balance *, size_t index, const struct step *, int64_t stretch);
