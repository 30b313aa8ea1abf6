/* The run so far: its parts as a census found them, with all that live cut at one moment. */
#pragma once

#include "monitor/record/live/census.h"

/* As run_load, and then as much as the gatherer does before it writes. -1 with a fault; free the run either way. */
int present_load(struct run *, const char *drop, const struct census *);
