/* The traces that a replay writes. All ranks of the graph's group call these together, and each writes its own nodes
 * and all the facts. -1 with a fault. */
#pragma once

#include "filters/replay/predict/retime.h"

/* The graph's trace with its clocks repaired. */
int write_repaired(const struct graph *, struct writer *);

/* `causal` is the graph of that trace, or `measured` itself if nothing in it goes backward. */
int write_corrected(const struct graph *measured, const struct graph *causal, const struct model *, struct writer *);

/* The same for one process, remembered on the trace: the trace itself, or that with its clocks repaired. */
struct trace *causal_trace_of(struct trace *);
