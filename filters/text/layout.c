#include "filters/text/layout.h"

#include <strings.h>

#include "filters/text/numeral.h"
#include "filters/text/quote.h"

/* An event can have a column's name in its name, comm and site, and a comment can speak of a few columns. */
enum { NAMES_IN_HEADER = 4, NAMES_IN_COMMENT = 5, NUMBERS_IN_EVENT = 4 };

static const char separators[] = {'\t', ',', ';', BLANKS};

static enum column column_named(struct field cell)
{
	while (cell.length && (*cell.text == '#' || *cell.text == ' '))
		cell = (struct field){cell.text + 1, cell.length - 1};
	enum column column = 0;
	while (column < COLUMNS && (strlen(column_names[column]) != cell.length ||
				    strncasecmp(column_names[column], cell.text, cell.length) != 0))
		column++;
	return column;
}

static size_t count_names(const struct cells *cells)
{
	size_t names = 0;
	for (size_t i = 0; i < cells->filled; i++)
		names += column_named(cells_get(cells, i)) < COLUMNS;
	return names;
}

/* Columns may be left off the end, as fields may. Any other that is missing was lost or renamed. */
static enum row_type take_header(struct layout *layout, char separator)
{
	const struct cells *cells = &layout->cells;
	unsigned named = 0;
	bool in_order = true, others = false;
	memset(layout->places, 0xff, sizeof layout->places);
	for (size_t i = 0; i < cells->filled; i++) {
		enum column column = column_named(cells_get(cells, i));
		in_order &= column == i && column < COLUMNS;
		others |= column == COLUMNS && cells_get(cells, i).length;
		if (column == COLUMNS)
			continue;
		if (named & 1u << column)
			return fault("this header has the column %s twice", column_names[column]);
		named |= 1u << column;
		layout->places[column] = i;
	}
	enum column missing = __builtin_ctz(~named);
	if (missing < COLUMNS && (missing <= KIND || named >> missing || others))
		return fault("this header has no column %s; add one, even if it is empty", column_names[missing]);
	layout->width = in_order ? 0 : cells->count;
	layout->separator = in_order && (separator == '\t' || separator == BLANKS) ? 0 : separator;
	return ROW_HEADER;
}

/* ROW_EMPTY if the line is no header. */
static enum row_type try_header(struct layout *layout, const char *line, const char *end)
{
	bool comment = *line == '#';
	line += comment;
	for (size_t i = 0; i < COUNT(separators); i++) {
		cells_split(&layout->cells, line, end, separators[i]);
		if (count_names(&layout->cells) < (comment ? NAMES_IN_COMMENT : NAMES_IN_HEADER))
			continue;
		layout->retyped |= !comment;
		return take_header(layout, separators[i]);
	}
	return ROW_EMPTY;
}

static struct field cell_of(const struct layout *layout, enum column column)
{
	return cells_get(&layout->cells, layout->width ? layout->places[column] : column);
}

static bool has_kind(const struct layout *layout)
{
	return kind_of(cell_of(layout, KIND)) < KINDS;
}

static bool split_with_kind(struct layout *layout, const char *line, const char *end, char separator)
{
	cells_split(&layout->cells, line, end, separator);
	return has_kind(layout);
}

/* Tabs that part the fields one by one come first, since only they allow spaces in names, and empty fields. */
static int split_unheaded(struct layout *layout, const char *line, const char *end)
{
	struct cells *cells = &layout->cells;
	bool by_tabs = split_with_kind(layout, line, end, '\t') && cells->filled <= COLUMNS;
	if (cells->count == COLUMNS || (by_tabs && cells->count > COLUMNS))
		return 0;
	bool by_blanks = split_with_kind(layout, line, end, BLANKS);
	if (by_blanks && !by_tabs && memmem(line, (size_t)(end - line), "\t\t", 2) && cells->filled < COLUMNS)
		return fault("two tabs in a row may or may not be an empty field; write - for none");
	if (by_blanks && (!by_tabs || cells->filled == COLUMNS))
		return 0;
	for (const char *separator = ",;"; !by_tabs && *separator; separator++)
		if (split_with_kind(layout, line, end, *separator)) {
			layout->separator = *separator;
			return 0;
		}
	cells_split(cells, line, end, by_tabs ? '\t' : BLANKS);
	return 0;
}

static size_t count_numbers(const char *at, const char *end)
{
	size_t numbers = 0;
	for (const char *start = at; at <= end; at++) {
		if (at < end && !strchr("\t ,;\"", *at))
			continue;
		int64_t value;
		numbers += numeral_read(start, (size_t)(at - start), 0, &value) != NUMERAL_INVALID;
		start = at + 1;
	}
	return numbers;
}

/* A spreadsheet's #NUM! in the first column must not make an event a comment, nor must a name that starts with #. */
static bool is_comment(const struct layout *layout, const char *line)
{
	bool text_first = layout->width && !(layout->places[NAME] && layout->places[COMM] && layout->places[SITE]);
	bool has_node = (unsigned)(*cell_of(layout, NODE).text - '0') < 10;
	if (memcmp(line, "\"#", 2) == 0)
		return !has_kind(layout);
	return *line == '#' && !(has_kind(layout) && has_node && (text_first || (line[1] >= 'A' && line[1] <= 'Z')));
}

/* Where only tabs were made commas, the attributes have fallen apart. */
static int check_width(struct layout *layout)
{
	struct cells *cells = &layout->cells;
	size_t width = layout->width ?: COLUMNS, pairs = width - 1;
	while (pairs < cells->filled && memchr(cells_get(cells, pairs).text, '=', cells_get(cells, pairs).length))
		pairs++;
	if (layout->separator == ',' && !layout->width && cells->filled > width && pairs == cells->filled)
		cells_join(cells, ATTRS);
	if (cells->filled > width)
		return fault("it has %zu fields, and %s has %zu; %s", cells->filled,
			     layout->width ? "the header" : "an event", width,
			     layout_is_csv(layout)
				     ? "put quotes around a field that holds the separator"
				     : "write a space in a name as \\040, or name more columns in a header");
	if (layout->separator == BLANKS && cells->filled < width)
		return fault("it has %zu fields, and the header has %zu; write - for none", cells->filled, width);
	if (!layout->width && cells->filled <= KIND)
		return fault("it has %zu field%s, and an event has at least time, dur, node, thread and kind",
			     cells->filled, cells->filled == 1 ? "" : "s");
	return 0;
}

/* As 1,234 or 12.345, where the mark may part the thousands. */
static bool may_be_grouped(struct field field, const char *mark)
{
	return mark + 4 == field.text + field.length && mark > field.text && mark <= field.text + 3 &&
	       *field.text != '0' && !memchr(mark, 'e', 4) && !memchr(mark, 'E', 4);
}

static int mend_number(struct layout *layout, struct field *fields, enum column column)
{
	struct field field = fields[column];
	if (strspn(field.text, "0123456789.,+-eE") < field.length)
		return 0;
	char *comma = memchr(field.text, ',', field.length), *point = memchr(field.text, '.', field.length);
	bool comma_is_usual = layout->decimal_comma || layout->separator == ';';
	if (point ? comma || (layout->decimal_comma && may_be_grouped(field, point))
		  : comma && ((!comma_is_usual && may_be_grouped(field, comma)) ||
			      comma != memrchr(field.text, ',', field.length)))
		return field_fault(fields, column, "which may have a mark between thousands; save numbers without one");
	if (comma) {
		*comma = '.';
		layout->decimal_comma = true;
	}
	return 0;
}

/* Our own CSV puts an apostrophe before what a spreadsheet would take for a formula. */
static struct field unguarded(struct field field)
{
	static const char escaped_dash[2 * sizeof(uint64_t)] = "\\055";
	if (*field.text != '\'' || !looks_like_formula(field.text, field.length))
		return field;
	field = (struct field){field.text + 1, field.length - 1};
	return is_none(field) ? (struct field){escaped_dash, 4} : field;
}

static enum row_type take_event(struct layout *layout, struct field *fields)
{
	static const char dash[sizeof(uint64_t)] = "-";
	static const unsigned texts = 1 << KIND | 1 << NAME | 1 << COMM | 1 << SITE | 1 << ATTRS;
	if (check_width(layout) < 0)
		return ROW_BAD;
	for (enum column column = 0; column < COLUMNS; column++) {
		struct field cell = cell_of(layout, column);
		fields[column] = cell.length ? cell : (struct field){dash, 1};
		if (texts & 1 << column)
			fields[column] = unguarded(fields[column]);
		else if (mend_number(layout, fields, column) < 0)
			return ROW_BAD;
	}
	if (*fields[TIME].text == '#')
		return field_fault(fields, TIME, "an error of a spreadsheet, and no number of seconds");
	if (!cell_of(layout, TIME).length)
		return fault("its time is empty");
	return kind_of(fields[KIND]) < KINDS ? ROW_EVENT : kind_fault(fields);
}

static int split_row(struct layout *layout, const char *line, const char *end)
{
	if (!layout->separator)
		return split_unheaded(layout, line, end);
	cells_split(&layout->cells, line, end, layout->separator);
	return 0;
}

enum row_type layout_split(struct layout *layout, const char *line, const char *end, struct field *fields)
{
	if (memchr(line, 0, (size_t)(end - line)))
		return fault("it holds a NUL byte: this is a binary file, or UTF-16, which `iconv -f utf-16` converts");
	if (end - line >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0)
		line += 3;
	while (end > line && end[-1] == '\r')
		end--;
	if (!layout_is_csv(layout) && memchr(line, '\r', (size_t)(end - line)))
		return fault("it holds a carriage return; lines must all end alike");
	const char *first = line + strspn(line, " \t");
	if (line + strspn(line, " \t,;\"") >= end)
		return ROW_EMPTY;
	char separator = layout->separator;
	int split = split_row(layout, line, end);
	bool comment = is_comment(layout, first);
	if (!comment && has_kind(layout))
		return split < 0 ? ROW_BAD : take_event(layout, fields);
	layout->separator = separator;
	enum row_type header = try_header(layout, line + strspn(line, " "), end);
	if (header != ROW_EMPTY || comment)
		return header;
	if (split_row(layout, line, end) == 0)
		take_event(layout, fields);
	return count_numbers(line, end) < NUMBERS_IN_EVENT ? ROW_TEXT : ROW_BAD;
}
