/* One thread's lines, from its chunks and then its live file, amended. They keep their labels and ticks. */
#pragma once

#include "monitor/part/amends.h"
#include "monitor/part/gap.h"
#include "monitor/record/gather/run.h"

/* Fills in when the part's lines begin and end, where they have gaps, and how many could not be written. */
void lines_survey(struct run *, struct part *);

/* Takes the file of a gap. */
typedef int gap_visitor(int fd, const struct gap_head *, void *context);

/* Stops with -1 if a visitor returns -1. A line that was taken back is skipped. */
int lines_each(struct run *, const struct part *, int thread, line_visitor *, gap_visitor *, void *context);
