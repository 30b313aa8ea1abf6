/* One thread's lines, from its chunks and then its live file, amended. They keep their labels and ticks. */
#pragma once

#include "monitor/record/gather/run.h"

/* Fills in when the part's lines begin and end, and how many were left out. */
void lines_survey(struct run *, struct part *);

/* Stops with -1 if `visit` returns -1. A line that was taken back is skipped. */
int lines_each(struct run *, const struct part *, int thread, int (*visit)(const struct line *, void *), void *context);
