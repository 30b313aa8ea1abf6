/* The lines that keep a window's messages and collectives with their partners. These are matched by their order, so one
 * that began before the window would shift all later pairs. The steps come in this order. */
#pragma once

#include "filters/views/views.h"
#include "monitor/trace/trace.h"

struct edge;

/* Counts what lies before the window. NULL with a fault. */
struct edge *edge_find(struct trace *, struct window);

/* Takes each line that the window repeats at its start. */
void edge_carry(struct edge *, const struct event *);

/* Adds to a buffer of struct event the `skip` lines and the open posts that the window starts with, each node's in the
 * order in which they count. -1 with a fault. */
int edge_opening_lines(struct edge *, struct buffer *lines);

/* Takes each line of the window, each node's in the order of a merged scan. */
void edge_follow(struct edge *, const struct event *);

/* Adds a `done` line for each open receive whose outcome, after the window, decides pairs inside it. */
int edge_closing_lines(struct edge *, struct buffer *lines);

void edge_free(struct edge *);
