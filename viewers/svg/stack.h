/* Draws cells side by side, each as a stack of its states. */
#pragma once

#include "viewers/svg/svg.h"

enum stack_base { COMPUTING_BELOW, WAITING_BELOW };

/* A cell that holds `full` nanoseconds is as high as the box. */
void svg_stacks(struct sink *, struct box, const struct cell *, size_t count, double full, enum stack_base);
