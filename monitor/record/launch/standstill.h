/* Tells of a deadlock while the job runs, once, and ends nothing.
 *
 * Each second it reads the last lines of this host's threads or, with none here, what rank 0 tells. Only when every
 * process has stood in one call of MPI or PVM for a while does it read `now`, through a child, so that nothing which
 * befalls that can cost the trace. */
#pragma once

#include "monitor/record/gather/folders.h"

void standstill_watch(const struct folders *, const char *output);

/* From its return on, there is no child, and nothing is printed. */
void standstill_stop(void);
