/* Sorts a trace's chunks of events into threads and nodes. */
#pragma once

#include "monitor/trace/trace.h"

/* Reports and drops the chunks that are damaged or out of order, reports gaps, and fills in the trace's sums. */
void tracks_arrange(struct trace *);
