/* The members of a PVM group come and go, so a node's k-th collective need not be the group's k-th. A node takes part
 * in the earliest round that is not yet full and that follows its own last one. */
#pragma once

#include "monitor/trace/trace.h"

struct waves;

/* Remembered on the trace. NULL with a fault. */
const struct waves *waves_of(struct trace *);

/* How many rounds went by without the node, between the round `last` and this `coll` line. Rounds count from 1, apart
 * for each group, name and size. */
uint64_t waves_missed(const struct waves *, const struct event *, uint64_t last);
