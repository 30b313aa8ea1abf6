/* The members of a PVM group come and go, so a node's k-th collective need not be the group's k-th. A node takes part
 * in the earliest round that is not yet full and that follows its own last one. */
#pragma once

#include "filters/model/window.h"
#include "monitor/trace/sequence.h"
#include "monitor/trace/trace.h"

struct waves;

/* Whether these are the collectives of such a group. */
bool waves_include(const struct sequence *);

/* Remembered on the trace. NULL with a fault. */
const struct waves *waves_of(struct trace *);

/* Those of the lines before the window. The caller frees them. NULL with a fault. */
struct waves *waves_before(struct trace *, struct window);
void waves_free(void *waves);

/* How many rounds went by without the node, between the round `last` and its next one. Rounds count from 1, apart for
 * each group, name and size. */
uint64_t waves_missed(const struct waves *, const struct sequence *, int32_t node, uint64_t last);

/* How many rounds the node has entered that are not full yet. */
int64_t waves_lead(const struct waves *, const struct sequence *, int32_t node);
