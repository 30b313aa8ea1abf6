/* Which nodes share a host. */
#pragma once

#include "monitor/trace/trace.h"

struct hosts {
	size_t count;	    /* a node that names none has one of its own */
	int32_t of_track[]; /* by a track's place in the trace: its host, from 0 */
};

/* Remembered on the trace. NULL with a fault. */
const struct hosts *hosts_of(struct trace *);
