#include "filters/split.h"

#include "monitor/trace/fault.h"

static const char *const column_names[COLUMNS] = {"time", "dur", "node",  "thread", "kind", "name",
						  "peer", "tag", "bytes", "comm",   "site", "attrs"};

static const char dash[8] = "-";
static const struct field none = {dash, 1};

static bool is_text(struct field field, const char *text)
{
	return strncmp(text, field.text, field.length) == 0 && !text[field.length];
}

int field_fault(const struct field *fields, enum column column, const char *cause)
{
	struct field field = fields[column];
	return fault("field %d (%s) is \"%.*s%s\", %s", column + 1, column_names[column],
		     (int)LESSER(field.length, 40u), field.text, field.length > 40 ? "..." : "", cause);
}

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Returns the count, of which COLUMNS are kept. With `keep_empty`, each tab ends a field, as in a spreadsheet. */
static size_t split(const char *at, const char *end, bool keep_empty, struct field *fields)
{
	size_t count = 0;
	for (bool filled = false; at < end;) {
		const char *start = at;
		while (at < end && !is_space(*at))
			at++;
		bool tab = at < end && *at == '\t';
		if ((at > start || (keep_empty && tab && !filled)) && count++ < COLUMNS)
			fields[count - 1] = at > start ? (struct field){start, (size_t)(at - start)} : none;
		filled = !tab && (filled || at > start);
		at++;
	}
	for (size_t i = count; i < COLUMNS; i++)
		fields[i] = none;
	return count;
}

/* A header with the columns in another order would have its lines misread. */
static int check_header(const struct field *fields, size_t count)
{
	size_t named = 0, misplaced = COLUMNS;
	for (size_t i = LESSER(count, (size_t)COLUMNS); i-- > 0;)
		for (size_t k = 0; k < COLUMNS; k++)
			if (is_text(fields[i], column_names[k])) {
				named++;
				misplaced = i == k ? misplaced : i;
			}
	if (named <= KIND || misplaced == COLUMNS)
		return 0;
	return field_fault(fields, misplaced, "so this header has the columns in another order than aims-events(5)");
}

int split_loose(const char *line, const char *end, struct field *fields)
{
	if (memchr(line, 0, (size_t)(end - line)))
		return fault("it holds a NUL byte: this is a binary file, or UTF-16, which `iconv -f utf-16` converts");
	if (memcmp(line, "\xef\xbb\xbf", 3) == 0)
		line += 3;
	while (end > line && is_space(end[-1]))
		end--;
	if (memchr(line, '\r', (size_t)(end - line)))
		return fault("it holds a carriage return; lines must end with a newline");
	const char *first = line + strspn(line, " \t");
	bool comment = *first == '#';
	size_t count = split(first + comment, end, false, fields);
	/* A spreadsheet's #NUM! or #REF! in the first column must not make an event a comment. */
	if (comment && count > KIND && first[1] >= 'A' && first[1] <= 'Z' && kind_of(fields[KIND]) < KINDS &&
	    fields[NODE].text[0] >= '0' && fields[NODE].text[0] <= '9')
		return field_fault(fields, TIME, "an error of a spreadsheet, and no number of seconds");
	if (comment || is_text(fields[TIME], column_names[TIME]))
		return check_header(fields, count);
	if (count > COLUMNS)
		return fault("it has %zu fields, and an event has %d; write a space in a name as \\040", count,
			     COLUMNS);
	if (count && count <= KIND)
		return fault("it has %zu field%s, and an event has at least time, dur, node, thread and kind, with "
			     "tabs or spaces between them",
			     count, count == 1 ? "" : "s");
	if (count && count < COLUMNS && split(first, end, true, fields) > COLUMNS)
		return fault("two tabs in a row may or may not be an empty field; write - for none");
	return count > 0;
}
