/* What `aimsfs record` does for a PVM program, around the command. */
#pragma once

#include "monitor/record/launch/job.h"

/* Compares the clocks of the hosts if a daemon runs. If none does and --pvm was given, starts a private one; what its
 * tasks print is kept beside `output`. Call it before the monitor is put into the environment. -1 with a fault. */
int machine_begin(const struct folders *, const char *program, const char *output);

/* Waits for the tasks that the command left behind, until a signal says not to, and fetches the parts of other hosts.
 */
void machine_collect(struct job *, const struct folders *);
