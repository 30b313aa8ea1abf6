/* Call paths as other tools' stacks, which end where the thread stood: at a line, or in a call. */
#pragma once

#include "filters/model/paths.h"

enum { FRAME_CALL = 1 << 30 }; /* a further flag: the frame is a recorded call */

/* Of a `call` or a `sample` line; never NULL. Without a path, a sample has the names of its `stack`, and a call has one
 * frame, with its site. */
const struct stack_frame *stack_of_line(const struct paths *, const struct event *);

/* The value of a sample's `stack`: the innermost routines, as many as fit in a line. */
const struct word *stack_names(const struct stack_frame *);

/* Numbers frames from 1, in a SET_OF(const struct stack_frame *). Callers have lower numbers, and NULL has 0. */
uint64_t frame_number(struct map *frames, const struct stack_frame *);

static inline const struct stack_frame *frame_numbered(const struct map *frames, uint64_t number)
{
	return BUFFER_ITEMS(&frames->items, const struct stack_frame *)[number - 1];
}

struct source_line {
	const struct word *file;
	uint32_t line;
};

/* A site that is not FILE:LINE, such as an offset in a library, is all `file`, with a `line` of 0. */
struct source_line source_line_of(const struct word *site);
