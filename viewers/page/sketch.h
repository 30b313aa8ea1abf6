/* Pictures of the states in a frame, which the page draws but takes no figures from. */
#pragma once

#include "filters/model/steps.h"
#include "filters/text/sink.h"
#include "viewers/data/survey.h"

/* The members of a Frame, and the member "grid". */
void frame_write(const struct frame *, struct sink *);
void grid_write(const struct frame_survey *, struct sink *);

/* A small picture as an item: of a frame, or of some steps. -1 with a fault. */
int sketch_write(struct trace *, struct frame, struct sink *);
int sketch_steps(const struct steps *, uint64_t first, uint64_t last, struct sink *);
