/* One event line, read. */
#pragma once

#include "filters/text/layout.h"

enum { FIELDS_SLACK = 64 };

/* Remembers recent names, to spare look-ups. Zeroed is ready. */
struct field_cache {
	const struct word *words[1024];
	const struct ident *comm; /* the latest, if it is plain */
	const struct word *attrs[KINDS];
};

/* Reads the row that starts at `line` and ends at `end`, which holds a line's end. FIELDS_SLACK readable bytes must
 * follow. A fault names the field. */
enum row_type fields_read(struct field_cache *, struct layout *, const char *line, const char *end, struct event *);
