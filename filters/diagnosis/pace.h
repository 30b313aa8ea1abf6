/* What would limit a run once a fault is mended. */
#pragma once

#include "monitor/trace/trace.h"

/* The code that has most of the critical path of whatif/SETTINGS/, starting and ending apart, as the subject of a
 * sentence: "computing in solve() on node 2". Sets it to NULL if the path has no such code. -1 with a fault. */
int pace_setter(struct trace *, const char *settings, const struct word **subject);
