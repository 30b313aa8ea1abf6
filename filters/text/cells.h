/* Cuts a row that a spreadsheet or a script has saved into its cells. */
#pragma once

#include "filters/text/split.h"
#include "monitor/base/buffer.h"

/* As a separator: any run of spaces and tabs, with no empty cells and no quotes. */
enum { BLANKS = ' ' };

/* Zeroed is ready. The cells are copies, good until the next row, and eight bytes may be read from the start of each.
 */
struct cells {
	struct buffer text, fields;
	size_t count;  /* with the empty ones at the end */
	size_t filled; /* without them */
};

/* Spaces around a cell are dropped. A cell that stands in quotes loses them, and two quotes within it become one. */
void cells_split(struct cells *, const char *line, const char *end, char separator);

/* Empty beyond the last. */
struct field cells_get(const struct cells *, size_t place);

/* Makes one cell of those from `place` on, with commas between them. */
void cells_join(struct cells *, size_t place);

void cells_free(struct cells *);
