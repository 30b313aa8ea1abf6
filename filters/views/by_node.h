/* Writes a view one node after another, so that only one node's chunks are open at a time, however many there are. */
#pragma once

#include "monitor/trace/writer.h"

/* Its writer takes only writer_add, of lines of that node. -1 with a fault. */
typedef int node_step(const struct node *, struct writer *, void *context);

/* Takes the step for each node, and then seals what it has written. The node may get more lines later. */
int write_by_node(struct trace *, struct writer *, node_step *, void *context);
