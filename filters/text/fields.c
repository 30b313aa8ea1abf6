#include "filters/text/fields.h"

#include "filters/text/numeral.h"
#include "filters/text/split.h"
#include "monitor/base/fault.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/line.h"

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
	if (result == NUMERAL_INVALID || (result == NUMERAL_ROUNDED && !seconds))
		return field_fault(fields, column, seconds ? "not a number of seconds" : "not a whole number");
	if (result == NUMERAL_TOO_LARGE || *value > limit)
		return field_fault(fields, column, "beyond the limit in aims(5)");
	return *value < 0 && column != TAG ? field_fault(fields, column, "but it cannot be negative") : 0;
}

static inline bool has_nine_decimals(struct field field)
{
	return field.length > 10 && field.text[field.length - 10] == '.';
}

ALWAYS_INLINE int read_seconds(const struct field *fields, enum column column, int64_t *value)
{
	struct field field = fields[column];
	if (has_nine_decimals(field)) {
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
ALWAYS_INLINE int read_integer(const struct field *fields, enum column column, int64_t limit, int64_t *value)
{
	if (is_none(fields[column]) && column != NODE)
		return 0;
	*value = digits_value(fields[column].text, fields[column].length);
	return *value >= 0 && *value <= limit ? 0 : read_numeral(fields, column, limit, value);
}

static inline int read_kind(const struct field *fields, uint16_t *kind)
{
	*kind = kind_of(fields[KIND]);
	return *kind < KINDS ? 0 : kind_fault(fields);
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

static int check_length(const struct field *fields, enum column column)
{
	struct field field = fields[column];
	bool fits = field.length <= WORD_MAX || token_unescape(NULL, field.text, field.length) <= WORD_MAX;
	return fits ? 0 : field_fault(fields, column, "longer than the limit of 65535 bytes");
}

ALWAYS_INLINE int read_word(struct field_cache *cache, const struct field *fields, enum column column,
			    const struct word **word)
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
		if (check_length(fields, column) < 0)
			return -1;
		*cached = word_of_token(field.text, field.length);
	}
	*word = *cached;
	return 0;
}

static inline int read_comm(struct field_cache *cache, const struct field *fields, const struct ident **comm)
{
	struct field field = fields[COMM];
	*comm = is_none(field) ? NULL : cache->comm;
	if (is_none(field) || is_token(ident_plain_word(cache->comm), field))
		return 0;
	if (check_length(fields, COMM) < 0)
		return -1;
	*comm = ident_of_token(field.text, field.length);
	cache->comm = ident_is_plain(*comm) ? *comm : cache->comm;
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

/* Takes a last attribute `path=N` off the field, and gives N or 0. */
static inline int64_t take_path(struct field *field)
{
	const size_t key = strlen(PATH_KEY);
	const char *end = field->text + field->length, *digits = end;
	while (digits > field->text && (unsigned)(digits[-1] - '0') < 10)
		digits--;
	size_t before = (size_t)(digits - field->text);
	if (before < key || memcmp(digits - key, PATH_KEY, key) != 0 || *digits == '0' ||
	    (before > key && (before == key + 1 || digits[-1 - (int)key] != ',')))
		return 0;
	int64_t path = digits_value(digits, (size_t)(end - digits));
	if (path > 0)
		field->length = before - key - (before > key);
	return GREATER(path, 0);
}

/* A script may have appended attributes after the path. */
static bool parse_around_path(struct field field, struct event *event)
{
	const char *end = field.text + field.length;
	for (const char *comma = field.text; (comma = memchr(comma, ',', (size_t)(end - comma))); comma++) {
		struct field head = {field.text, (size_t)(comma - field.text)};
		if (!(event->path = take_path(&head)))
			continue;
		struct buffer rest = {0};
		buffer_add(&rest, head.text, head.length);
		buffer_add(&rest, comma + !head.length, (size_t)(end - comma) - !head.length);
		bool parsed = attrs_parse(event, rest.data ?: "", rest.length);
		buffer_free(&rest);
		return parsed;
	}
	return attrs_parse(event, field.text, field.length);
}

ALWAYS_INLINE int read_attrs(struct field_cache *cache, const struct field *fields, struct event *event)
{
	struct field field = fields[ATTRS];
	/* Spreadsheets quote a cell that has a comma. */
	while (field.length > 1 && field.text[0] == '"' && field.text[field.length - 1] == '"')
		field = (struct field){field.text + 1, field.length - 2};
	event->path = take_path(&field);
	if (read_like(cache->attrs[event->kind], field, event))
		return 0;
	bool may_hold_path = !event->path && field.length > strlen(PATH_KEY) + 2;
	if (!(may_hold_path ? parse_around_path(field, event) : attrs_parse(event, field.text, field.length)))
		return field_fault(fields, ATTRS, "longer than the limit of 65535 bytes");
	if (event->value_count == 1 && event->attrs->text[event->attrs->length - 1] == VALUE_MARK)
		cache->attrs[event->kind] = event->attrs;
	return 0;
}

ALWAYS_INLINE enum row_type read_fields(struct field_cache *cache, const struct field *fields, struct event *event)
{
	int64_t node, thread = 0, peer = NONE;
	event->tag = NO_TAG;
	event->bytes = NONE;
	if (read_seconds(fields, TIME, &event->time) || read_seconds(fields, DUR, &event->dur) ||
	    read_integer(fields, NODE, NODES_MAX - 1, &node) ||
	    read_integer(fields, THREAD, THREADS_MAX - 1, &thread) || read_kind(fields, &event->kind) ||
	    read_word(cache, fields, NAME, &event->name) || read_integer(fields, PEER, NODES_MAX - 1, &peer) ||
	    read_integer(fields, TAG, INT64_MAX, &event->tag) ||
	    read_integer(fields, BYTES, INT64_MAX, &event->bytes) || read_comm(cache, fields, &event->comm) ||
	    read_word(cache, fields, SITE, &event->site) || read_attrs(cache, fields, event))
		return ROW_BAD;
	event->node = (int32_t)node;
	event->thread = (int32_t)thread;
	event->peer = (int32_t)peer;
	return ROW_EVENT;
}

static inline bool is_wrapped(struct field field)
{
	return *field.text == '"' || *field.text == '\'';
}

/* Our own lines have no quotes but those that belong to a name, and no guards against formulas. */
static inline bool is_as_written(struct layout *layout, const struct field *fields)
{
	layout->retyped |= !has_nine_decimals(fields[DUR]);
	return !layout->retyped || !(is_wrapped(fields[NAME]) || is_wrapped(fields[COMM]) || is_wrapped(fields[SITE]));
}

enum row_type fields_read(struct field_cache *cache, struct layout *layout, const char *line, const char *end,
			  struct event *event)
{
	struct field fields[COLUMNS];
	if ((unsigned)(*line - '0') < 10 && layout_is_plain(layout) && split_plain(line, end, fields) &&
	    is_as_written(layout, fields) && read_fields(cache, fields, event) == ROW_EVENT)
		return ROW_EVENT;
	enum row_type type = layout_split(layout, line, end, fields);
	return type == ROW_EVENT ? read_fields(cache, fields, event) : type;
}
