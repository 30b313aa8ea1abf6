/* The roll call. A rank without the monitor would leave the monitor's collectives waiting for ever. */
#pragma once

#include <stdbool.h>

/* After MPI_Init. All ranks that ask get the same answer, even one that was only very late. */
bool all_are_recorded(void);
