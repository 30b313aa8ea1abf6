#include "filters/fields.h"

#include <endian.h>
#include <string.h>

#include "filters/numeral.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/fault.h"

enum column { TIME, DUR, NODE, THREAD, KIND, NAME, PEER, TAG, BYTES, COMM, SITE, ATTRS, COLUMNS };

static const char *const column_names[COLUMNS] = {"time", "dur", "node",  "thread", "kind", "name",
						  "peer", "tag", "bytes", "comm",   "site", "attrs"};

struct field {
	const char *text;
	size_t length;
};

static const char dash[FIELDS_SLACK] = "-";
static const struct field none = {dash, 1};

#define EACH_BYTE(value) (0x0101010101010101u * (value))

static inline uint64_t eight_bytes(const char *at)
{
	uint64_t bytes;
	memcpy(&bytes, at, sizeof bytes);
	return le64toh(bytes);
}

static inline bool is_none(struct field field)
{
	return field.length == 1 && field.text[0] == '-';
}

static bool is_text(struct field field, const char *text)
{
	return strncmp(text, field.text, field.length) == 0 && !text[field.length];
}

static int refuse(const struct field *fields, enum column column, const char *cause)
{
	struct field field = fields[column];
	return fault("field %d (%s) is \"%.*s%s\", %s", column + 1, column_names[column],
		     (int)LESSER(field.length, 40u), field.text, field.length > 40 ? "..." : "", cause);
}

/* A bit for each of the 64 bytes that is a space or a control. */
static inline uint64_t blanks_among(const char *at)
{
	uint64_t blanks = 0;
#pragma GCC unroll 8
	for (int i = 0; i < 64; i += 8) {
		uint64_t bytes = eight_bytes(at + i);
		uint64_t marks = ~(((bytes & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - ' ')) | bytes) & EACH_BYTE(0x80);
		blanks |= marks * 0x0002040810204081 >> 56 << i;
	}
	return blanks;
}

/* Splits a line as the writer makes them, with one tab between fields. */
static inline bool split_plain(const char *line, const char *end, struct field *fields)
{
	const char *start = line, *block = line;
	uint64_t blanks = blanks_among(block);
#pragma GCC unroll 12
	for (int i = 0; i < COLUMNS; i++, blanks &= blanks - 1) {
		while (!blanks)
			blanks = blanks_among(block += 64);
		const char *stop = block + __builtin_ctzll(blanks);
		if (stop == start || (i == ATTRS ? stop != end : *stop != '\t'))
			return false;
		fields[i] = (struct field){start, (size_t)(stop - start)};
		start = stop + 1;
	}
	return true;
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
	return refuse(fields, misplaced, "so this header has the columns in another order than aims-events(5)");
}

/* Splits a line as people save them. Returns as fields_read does. */
static int split_loose(const char *line, const char *end, struct field *fields)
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

/* The value of eight digits, or -1. */
static inline int64_t eight_digits_value(uint64_t bytes)
{
	uint64_t digits = bytes ^ EACH_BYTE('0');
	if ((digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xf0))
		return -1;
	digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
	digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
	return (int64_t)((digits * 10000 + (digits >> 32)) & 0xffffffff);
}

/* The value of one to eight digits, or -1. */
static inline int64_t digits_value(const char *text, size_t length)
{
	if (length == 1)
		return (unsigned)(*text - '0') < 10 ? *text - '0' : -1;
	if (length - 1 >= 8)
		return -1;
	return eight_digits_value(eight_bytes(text) << 8 * (8 - length) | EACH_BYTE('0') >> 8 >> 8 * (length - 1));
}

static int read_numeral(const struct field *fields, enum column column, int64_t limit, int64_t *value)
{
	struct field field = fields[column];
	bool seconds = column <= DUR;
	enum numeral result = numeral_read(field.text, field.length, seconds ? 9 : 0, value);
	if (result == NUMERAL_INVALID && memchr(field.text, ',', field.length))
		return refuse(fields, column,
			      "but a number has no comma; write decimals with a point, as LC_ALL=C does");
	if (result == NUMERAL_INVALID || (result == NUMERAL_ROUNDED && !seconds))
		return refuse(fields, column, seconds ? "not a number of seconds" : "not a whole number");
	if (result == NUMERAL_TOO_LARGE || *value > limit)
		return refuse(fields, column, "beyond the limit in aims(5)");
	return *value < 0 && column != TAG ? refuse(fields, column, "but it cannot be negative") : 0;
}

__attribute__((always_inline)) static inline int read_seconds(const struct field *fields, enum column column,
							      int64_t *value)
{
	struct field field = fields[column];
	if (field.length > 10 && field.text[field.length - 10] == '.') {
		const char *decimals = field.text + field.length - 9;
		int64_t whole = digits_value(field.text, field.length - 10), tenths = digits_value(decimals, 1);
		int64_t rest = eight_digits_value(eight_bytes(decimals + 1));
		*value = whole * SECOND + tenths * (SECOND / 10) + rest;
		if ((whole | tenths | rest) >= 0)
			return 0;
	}
	*value = 0;
	return column == DUR && is_none(field) ? 0 : read_numeral(fields, column, TIME_MAX - 1, value);
}

/* Leaves `value` alone if the field is none. */
__attribute__((always_inline)) static inline int read_integer(const struct field *fields, enum column column,
							      int64_t limit, int64_t *value)
{
	if (is_none(fields[column]) && column != NODE)
		return 0;
	*value = digits_value(fields[column].text, fields[column].length);
	return *value >= 0 && *value <= limit ? 0 : read_numeral(fields, column, limit, value);
}

static inline int read_kind(const struct field *fields, uint16_t *kind)
{
	struct field field = fields[KIND];
	uint64_t text = field.length < 8 ? eight_bytes(field.text) & ((1ULL << 8 * field.length) - 1) : 0;
	for (*kind = 0; *kind < KINDS; ++*kind)
		if (eight_bytes(kind_names[*kind]) == text)
			return 0;
	return refuse(fields, KIND, "not one of the kinds in aims-events(5), such as call, send and recv");
}

static inline bool is_token(const struct word *word, struct field field)
{
	if (!word || word->token_length != field.length)
		return false;
	size_t i = 0;
	for (; i + 8 < field.length; i += 8)
		if (eight_bytes(word->token + i) != eight_bytes(field.text + i))
			return false;
	return !((eight_bytes(word->token + i) ^ eight_bytes(field.text + i)) << 8 * (8 - (field.length - i)));
}

__attribute__((always_inline)) static inline int read_word(struct field_cache *cache, const struct field *fields,
							   enum column column, const struct word **word)
{
	struct field field = fields[column];
	*word = NULL;
	if (is_none(field))
		return 0;
	uint64_t ends = field.length < 8 ? eight_bytes(field.text) << 8 * (8 - field.length)
					 : eight_bytes(field.text) * 31 + eight_bytes(field.text + field.length - 8);
	uint64_t hash = (ends ^ ends >> 29) * 0x9e3779b97f4a7c15 >> 40;
	const struct word **cached = &cache->words[hash % COUNT(cache->words)];
	if (!is_token(*cached, field)) {
		if (field.length > WORD_MAX && token_unescape(NULL, field.text, field.length) > WORD_MAX)
			return refuse(fields, column, "longer than the limit of 65535 bytes");
		*cached = word_of_token(field.text, field.length);
	}
	*word = *cached;
	return 0;
}

/* Whether the field differs from the kind's previous one only in its one, last number, as req=7 does from req=6. */
static inline bool read_like(const struct word *previous, struct field field, struct event *event)
{
	size_t fixed = previous ? previous->length - 1 : 8;
	if (fixed - 1 >= 7 || field.length <= fixed || field.text[fixed] == '0' ||
	    (eight_bytes(previous->text) ^ eight_bytes(field.text)) << 8 * (8 - fixed))
		return false;
	event->attrs = previous;
	event->value_count = 1;
	event->values[0] = digits_value(field.text + fixed, field.length - fixed);
	return event->values[0] >= 0;
}

static inline int read_attrs(struct field_cache *cache, const struct field *fields, struct event *event)
{
	struct field field = fields[ATTRS];
	if (read_like(cache->attrs[event->kind], field, event))
		return 0;
	/* Spreadsheets quote a cell that has a comma. */
	while (field.length > 1 && field.text[0] == '"' && field.text[field.length - 1] == '"')
		field = (struct field){field.text + 1, field.length - 2};
	if (!attrs_parse(event, field.text, field.length))
		return refuse(fields, ATTRS, "longer than the limit of 65535 bytes");
	if (event->value_count == 1 && event->attrs->text[event->attrs->length - 1] == VALUE_MARK)
		cache->attrs[event->kind] = event->attrs;
	return 0;
}

int fields_read(struct field_cache *cache, const char *line, const char *end, struct event *event)
{
	struct field fields[COLUMNS];
	int found = (unsigned)(*line - '0') < 10 && split_plain(line, end, fields) ? 1 : split_loose(line, end, fields);
	if (found <= 0)
		return found;
	int64_t node, thread = 0, peer = NONE;
	event->tag = NO_TAG;
	event->bytes = NONE;
	if (read_seconds(fields, TIME, &event->time) || read_seconds(fields, DUR, &event->dur) ||
	    read_integer(fields, NODE, NODES_MAX - 1, &node) ||
	    read_integer(fields, THREAD, THREADS_MAX - 1, &thread) || read_kind(fields, &event->kind) ||
	    read_word(cache, fields, NAME, &event->name) || read_integer(fields, PEER, NODES_MAX - 1, &peer) ||
	    read_integer(fields, TAG, INT64_MAX, &event->tag) ||
	    read_integer(fields, BYTES, INT64_MAX, &event->bytes) || read_word(cache, fields, COMM, &event->comm) ||
	    read_word(cache, fields, SITE, &event->site) || read_attrs(cache, fields, event))
		return -1;
	event->node = (int32_t)node;
	event->thread = (int32_t)thread;
	event->peer = (int32_t)peer;
	return 1;
}
