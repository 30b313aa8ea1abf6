/* The numbers that the steps of a window have in the whole run. A call that each step makes once is counted in the
 * gaps like any other, so its totals tell how many steps have gone before. */
#pragma once

#include "monitor/trace/trace.h"

/* Sets the `skipped` of the window's steps, before anybody else has asked for them. It stays 0 if no call tells. -1
 * with a fault. */
int steps_number(struct trace *window, struct trace *whole);
