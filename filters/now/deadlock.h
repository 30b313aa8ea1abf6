/* Which nodes can never go on.
 *
 * Nodes at work may do anything, so every need for them counts as met. That frees the threads that waited for them,
 * whose nodes may then do anything too. Those that are left wait only for each other, or for nodes that have ended.
 *
 * The nodes need not have been seen at one moment. The first of them to get past the call that it was seen in would
 * need a message or a call that another had not made when it was seen, and so would not be the first. */
#pragma once

#include "filters/now/needs.h"

/* A call must have lasted so long to count as waiting; and longer, for a need that is not firm to be believed. */
#define STILL (2 * SECOND)
#define LONG_STILL (5 * SECOND)

/* Sets `held`, by a node's place in the trace, for those that will send nothing more. With `proving`, each doubt counts
 * in a node's favour. */
void deadlock_find(const struct stands *, const struct job_ledger *, bool proving, bool *held);

/* Whether some thread of it waits for other nodes, and no other may communicate meanwhile. */
bool node_waits(const struct node_stand *);

/* Whether it has finalized or died, or is finalizing. */
bool node_has_left(const struct node_stand *);

/* The greatest doubt that the node will stay as it is. */
enum doubt node_doubt(const struct stands *, const struct job_ledger *, const struct node_stand *);
