#include "filters/text/cells.h"

static bool is_padding(char c, char separator)
{
	return separator == BLANKS ? c == ' ' || c == '\t' : c == ' ' || (c == '\t' && separator != '\t');
}

static const char *skip_padding(const char *at, const char *end, char separator)
{
	while (at < end && is_padding(*at, separator))
		at++;
	return at;
}

/* Each of these copies the cell at `*at` to `to`, moves on to its separator, and returns the end of the copy. */

/* NULL unless the cell is one quoted text. */
static char *copy_quoted(char *to, const char **at, const char *end, char separator)
{
	if (separator == BLANKS || *at == end || **at != '"')
		return NULL;
	const char *from = *at + 1;
	for (; from < end && (*from != '"' || (from + 1 < end && from[1] == '"')); from += 1 + (*from == '"'))
		*to++ = *from;
	if (from == end || ((from = skip_padding(from + 1, end, separator)) < end && *from != separator))
		return NULL;
	*at = from;
	return to;
}

static char *copy_bare(char *to, const char **at, const char *end, char separator)
{
	char *start = to;
	while (*at < end && **at != separator && (separator != BLANKS || **at != '\t'))
		*to++ = *(*at)++;
	while (to > start && is_padding(to[-1], separator))
		to--;
	return to;
}

void cells_split(struct cells *cells, const char *line, const char *end, char separator)
{
	char *to = must_alloc(buffer_room(&cells->text, (size_t)(end - line) + 2 * sizeof(uint64_t)));
	cells->fields.length = cells->count = cells->filled = 0;
	for (const char *at = line; at <= end; at++) {
		at = skip_padding(at, end, separator);
		char *stop = copy_quoted(to, &at, end, separator) ?: copy_bare(to, &at, end, separator);
		*BUFFER_PUSH(&cells->fields, struct field) = (struct field){to, (size_t)(stop - to)};
		cells->count++;
		cells->filled = stop > to ? cells->count : cells->filled;
		*stop = ',';
		to = stop + 1;
	}
	memset(to, 0, sizeof(uint64_t));
}

struct field cells_get(const struct cells *cells, size_t place)
{
	static const char nothing[sizeof(uint64_t)];
	return place < cells->count ? BUFFER_ITEMS(&cells->fields, struct field)[place] : (struct field){nothing, 0};
}

void cells_join(struct cells *cells, size_t place)
{
	struct field *first = &BUFFER_ITEMS(&cells->fields, struct field)[place];
	struct field last = cells_get(cells, cells->filled - 1);
	first->length = (size_t)(last.text + last.length - first->text);
	cells->count = cells->filled = place + 1;
}

void cells_free(struct cells *cells)
{
	buffer_free(&cells->text);
	buffer_free(&cells->fields);
}
