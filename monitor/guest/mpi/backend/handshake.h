/* A rank without the monitor would leave the monitor's collectives waiting for ever, or take them for its own. */
#pragma once

#include <stdbool.h>

/* At the end of MPI_Init. All ranks that ask get the same answer, and none waits for a rank that does not ask. */
bool all_are_recorded(void);
