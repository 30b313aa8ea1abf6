/* Each thread's tally: as the trace stores it or, failing that, from its events. */
#pragma once

#include "monitor/trace/tally.h"
#include "monitor/trace/trace.h"

typedef void total_visitor(const struct total *, int32_t node, void *context);

/* Visits the totals of one node, or of all (NULL) by node. A name comes once for each thread that has it.
 * Totals by site are never stored. -1 with a fault. */
int totals_each(struct trace *, const struct node *, bool by_site, total_visitor *, void *context);

/* Appends a total to the payload of a CHUNK_TOTALS. */
void total_put(struct buffer *payload, int32_t node, const struct total *);
