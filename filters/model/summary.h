/* The few sums behind `info`. */
#pragma once

#include "monitor/trace/tally.h"
#include "monitor/trace/trace.h"

struct summary {
	struct total of[TOTAL_TYPES];
	size_t hosts;
};

/* Of the whole trace, and remembered on it. NULL with a fault. */
const struct summary *summary_of(struct trace *);

/* Of one node. -1 with a fault. */
int summary_of_node(struct trace *, const struct node *, struct summary *);

/* Notes the trace's damage in the facts of one that is written from it, which would otherwise pass for whole. */
struct writer;
void summary_note_loss(struct writer *, struct trace *from);

/* Whether the run ended well and none of it is known to be lost. */
bool summary_complete(struct trace *, const struct summary *);
