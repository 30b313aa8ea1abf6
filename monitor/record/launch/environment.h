/* The environment that brings the monitor into the job's processes, on this host and on others. */
#pragma once

#include "monitor/record/gather/folders.h"

/* This process's rank if a launcher started it as one of several, else -1. */
int launcher_rank(void);

/* -1 with a fault. */
int environment_prepare(const struct folders *);
