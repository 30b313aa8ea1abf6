/* One event line, read. */
#pragma once

#include <stddef.h>

#include "monitor/trace/event.h"

enum { FIELDS_SLACK = 64 };

/* Remembers recent names, to spare look-ups. Zeroed is ready. */
struct field_cache {
	const struct word *words[1024];
	const struct ident *comm; /* the latest, if it is plain */
	const struct word *attrs[KINDS];
};

/* Reads the line that starts at `line` and ends at `end`, which holds a newline. FIELDS_SLACK readable bytes must
 * follow. 1 for an event, 0 for a blank line, a comment or a header, and -1 with a fault that names the field. */
int fields_read(struct field_cache *, const char *line, const char *end, struct event *);
