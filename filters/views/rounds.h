/* The collectives and epochs that some members have begun at a window's start, and others have not. */
#pragma once

#include "filters/model/backlog.h"

struct comm_size {
	const struct ident *key;
	int64_t members;
};

/* Adds a `def comm` line to a map of struct comm_size. */
void rounds_note_size(struct paged_map *sizes, const struct event *);

/* Adds to a buffer of struct event a `skip` line for each member that is ahead at the window's start. -1 with a fault.
 */
int rounds_add_lines(struct backlog *, struct paged_map *sizes, struct window, struct buffer *lines);
