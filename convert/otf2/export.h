/* OTF2 going out. */
#pragma once

#include "monitor/trace/trace.h"

#define ARCHIVE_NAME "traces"

/* A thread's location, which also names its files: traces/ID.def and traces/ID.evt. */
static inline uint64_t location_of(const struct track *track)
{
	return (uint64_t)track->thread << 32 | (uint32_t)track->node;
}

/* Writes traces.otf2, traces.def and traces/ into an empty folder. -1 with a fault. */
int otf2_export(struct trace *, const char *folder);
