/* The numbers that the steps of a window have in the whole run. A call that each step makes once is counted in the
 * gaps like any other, so its totals tell how many steps have gone before. */
#pragma once

#include "monitor/trace/trace.h"

/* Sets the `skipped` of the window's steps, before anybody else has asked for them. It stays 0 if no call tells.
 * A window may be too short to show more than a step's inner loop. So one in the middle, which is given the `last`,
 * loses its steps unless their numbers fit before that one's. -1 with a fault. */
int steps_number(struct trace *window, struct trace *whole, struct trace *last);
