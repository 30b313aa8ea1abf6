/* Which loops of a thread are its steps. aimsfs-steps(7) has the rules. */
#pragma once

#include "filters/model/call_flow.h"

enum { BRIEF_NANOSECONDS = 20000 }; /* computing that is shorter is the overhead of a loop, or packs a message */

enum { STEPS_MIN = 4 }; /* what repeats less often is no loop */

/* Measures a new flow on the thread, and sets its arcs' `begins_step` and its vertices' `loop`. Gives the number of
 * loops, or -1 with a fault. */
int loops_find(struct call_flow *, const struct track *);
