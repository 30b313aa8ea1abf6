/* Event lines as people, spreadsheets and scripts save them: what separates the fields, and which column is where.
 * aims-tally(1) says what is taken. */
#pragma once

#include "filters/text/cells.h"

enum row_type {
	ROW_BAD = -1, /* with a fault */
	ROW_EMPTY,    /* or a comment */
	ROW_EVENT,
	ROW_HEADER,
	ROW_TEXT, /* with a fault: it is nothing like an event, but may be a title or a row of units */
};

/* What the rows so far have shown. Zeroed is the layout of aims-events(5). */
struct layout {
	char separator;		/* 0 for tabs or spaces, as each line has them */
	size_t width;		/* of a header with other columns, or in another order; else 0 */
	size_t places[COLUMNS]; /* under such a header */
	bool decimal_comma;
	bool retyped; /* a header or a number was not as we write it, so quotes around a name are a spreadsheet's */
	struct cells cells;
};

/* Whether a line that split_plain can cut means what it seems to. */
static inline bool layout_is_plain(const struct layout *layout)
{
	return !(layout->separator | layout->decimal_comma);
}

/* Whether a quoted cell may go on over a line's end. */
static inline bool layout_is_csv(const struct layout *layout)
{
	return layout->separator == ',' || layout->separator == ';';
}

/* For an event, fills in the fields, with none for those that it lacks. They are good until the next row. */
enum row_type layout_split(struct layout *, const char *line, const char *end, struct field *fields);
