/* Finds what is under way at a window's start. Messages and collectives are matched by their order, so one that began
 * before the window would shift all later pairs if it were not marked.
 *
 * Near the trace's start they are counted from there. Further on that would cost more than the window does, so they are
 * inferred from a stretch before it, which is right if no message is received before it is sent.
 */
#pragma once

#include "filters/views/views.h"
#include "monitor/trace/trace.h"

struct edge;

/* NULL with a fault. */
struct edge *edge_find(struct trace *, struct window);

bool edge_is_counted(const struct edge *);

/* Of struct event: the receives that were posted and not completed, in the order of posting. */
const struct buffer *edge_open_posts(const struct edge *);

/* Give it each line of the window, in the order of a merged scan. True if a partner of the line lies before it. */
bool edge_crosses(struct edge *, const struct event *);

void edge_free(struct edge *);
