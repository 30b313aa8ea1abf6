/* The sampled time at each line of each routine, with what it calls from there. A sentence names one of those lines. */
#pragma once

#include "filters/model/paths.h"

/* Which of a routine's lines is wanted. Zeroed, it is the hottest of the whole run. */
struct line_choice {
	bool in_stretch; /* only the computing that follows a call at `after` counts */
	const struct word *after;
	bool uneven; /* that in which the nodes differ most, if they differ by more than chance */
};

struct map hot_lines_new(void);

/* Samples must come node by node. `after` is the site of the call before the sample. */
void hot_lines_add(struct map *lines, const struct stack_frame *path, const struct event *sample,
		   const struct word *after);

/* NULL if no sample of the routine has a line. `nodes` is how many the run has. */
const struct word *hot_line_in(const struct map *lines, const struct word *routine, struct line_choice, size_t nodes);
