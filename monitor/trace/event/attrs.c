#include "monitor/trace/event/attrs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/trace/event/overflow.h"
#include "monitor/trace/event/pattern.h"

/* Takes only what prints back the same, so that text stays lossless: no "+1", "01" or "-0". */
static bool canonical_integer(const char *text, size_t length, int64_t *number)
{
	bool negative = length && text[0] == '-';
	size_t start = negative;
	if (length == start || (text[start] == '0' && length > 1))
		return false;
	int64_t value = 0;
	for (size_t i = start; i < length; i++) {
		int digit = text[i] - '0';
		if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, negative ? -digit : digit, &value))
			return false;
	}
	*number = value;
	return true;
}

/* Splits off the pair at `attr->offset`. A pair without `=` has an empty value. */
static void split_pair(const char *text, size_t length, struct attr *attr)
{
	size_t start = attr->offset, equals = start;
	while (equals < length && text[equals] != '=' && text[equals] != ',')
		equals++;
	size_t end = equals;
	while (end < length && text[end] != ',')
		end++;
	attr->key = text + start;
	attr->key_length = equals - start;
	attr->token = text + LESSER(equals + 1, end);
	attr->token_length = (size_t)(text + end - attr->token);
	attr->offset = end + 1;
}

static const char *text_of(const struct event *event, size_t *length)
{
	*length = overflows(event->attrs) ? (size_t)event->values[OVERFLOW_LENGTH] : event->attrs->length;
	return overflows(event->attrs) ? overflow_text(event->values) : event->attrs->text;
}

const struct word *attrs_pattern(const struct event *event)
{
	return overflows(event->attrs) ? word_of(overflow_text(event->values)) : event->attrs;
}

static _Thread_local char filled[WORD_MAX + EVENT_VALUES * DECIMAL_ROOM];

const char *attr_text(const struct attr *attr)
{
	static _Thread_local char text[sizeof filled];
	bool none = attr->token_length == 1 && attr->token[0] == '-';
	text[none ? 0 : token_unescape(text, attr->token, attr->token_length)] = 0;
	return text;
}

static void fill_token(const struct event *event, struct attr *attr)
{
	char *to = filled;
	for (const char *from = attr->token; from < attr->token + attr->token_length; from++)
		if (*from == VALUE_MARK)
			to = integer_put(to, event->values[attr->values_seen++ % EVENT_VALUES]);
		else
			*to++ = *from;
	*to = 0;
	attr->token = filled;
	attr->token_length = (size_t)(to - filled);
}

bool attrs_next(const struct event *event, struct attr *attr)
{
	size_t length = 0;
	const char *text = event->attrs ? text_of(event, &length) : NULL;
	if (attr->offset >= length)
		return false;
	split_pair(text, length, attr);
	if (attr->token_length == 1 && attr->token[0] == VALUE_MARK) {
		attr->number = event->values[attr->values_seen++ % EVENT_VALUES];
		attr->token = NULL;
		return true;
	}
	if (attr->values_seen < event->value_count && memchr(attr->token, VALUE_MARK, attr->token_length))
		fill_token(event, attr);
	if (canonical_integer(attr->token, attr->token_length, &attr->number))
		attr->token = NULL;
	return true;
}

static bool has_key(const struct attr *attr, const char *key)
{
	return strncmp(attr->key, key, attr->key_length) == 0 && !key[attr->key_length];
}

/* Its lowest bit says that it has been made. */
uint32_t attrs_sketch(const struct word *pattern)
{
	uint32_t keys = overflows(pattern) ? UINT32_MAX : 1;
	for (struct attr attr = {0}; attr.offset < pattern->length; keys |= attr_key_bit(attr.key, attr.key_length))
		split_pair(pattern->text, pattern->length, &attr);
	atomic_store_explicit(&((struct word *)pattern)->keys, keys, memory_order_relaxed);
	return keys;
}

static bool find(const struct event *event, const char *key, struct attr *attr)
{
	*attr = (struct attr){0};
	if (!attrs_may_have(event, key))
		return false;
	while (attrs_next(event, attr))
		if (has_key(attr, key))
			return true;
	return false;
}

enum { PLACE_LACKING = -1, PLACE_UNSURE = -2 };

/* The key's place in `values`, or that it has none, if the pairs up to there are plain integers, as they nearly always
 * are. */
static inline int plain_place(const char *text, const char *key, size_t length)
{
	for (int place = 0; place < EVENT_VALUES; place++, text += 3) {
		size_t same = 0;
		while (same < length && text[same] == key[same])
			same++;
		bool found = same == length && text[same] == '=';
		for (text += same; *text != '='; text++)
			if (!*text || *text == ',')
				return PLACE_UNSURE;
		if (text[1] != VALUE_MARK || (text[2] && text[2] != ','))
			return PLACE_UNSURE;
		if (found || !text[2])
			return found ? place : PLACE_LACKING;
	}
	return PLACE_UNSURE;
}

bool attrs_search(const struct event *event, const char *key)
{
	struct attr attr;
	int place = plain_place(event->attrs->text, key, strlen(key));
	return place == PLACE_UNSURE ? find(event, key, &attr) : place != PLACE_LACKING;
}

static __attribute__((noinline)) int64_t find_number(const struct event *event, const char *key, int64_t otherwise)
{
	struct attr attr;
	return find(event, key, &attr) && !attr.token ? attr.number : otherwise;
}

int64_t attrs_search_number(const struct event *event, const char *key, size_t length, int64_t otherwise)
{
	int place = plain_place(event->attrs->text, key, length);
	return place >= 0		? event->values[place]
	       : place == PLACE_LACKING ? otherwise
					: find_number(event, key, otherwise);
}

const struct word *attrs_word(const struct event *event, const char *key)
{
	struct attr attr;
	if (!find(event, key, &attr))
		return NULL;
	return attr.token ? word_of_token(attr.token, attr.token_length) : word_format("%" PRId64, attr.number);
}

const struct ident *attrs_ident(const struct event *event, const char *key)
{
	struct attr attr;
	char digits[DECIMAL_ROOM];
	if (!find(event, key, &attr))
		return NULL;
	return attr.token ? ident_of_token(attr.token, attr.token_length)
			  : ident_intern(digits, (size_t)(integer_put(digits, attr.number) - digits));
}

/* Control bytes are escaped on the way, so that none can pass for a mark. */
static char *copy_printable(char *out, const char *from, const char *end)
{
	for (; from < end; from++)
		if ((unsigned char)*from <= ' ' || *from == 0x7f)
			out += token_escape(out, from, 1, "");
		else
			*out++ = *from;
	return out;
}

/* The values that are left for numbers inside texts, once the integers from `rest` on have theirs. */
static unsigned spare_values(const struct event *event, const char *field, size_t length, struct attr rest)
{
	unsigned spare = EVENT_VALUES - event->value_count;
	while (spare && rest.offset <= length) {
		split_pair(field, length, &rest);
		spare -= canonical_integer(rest.token, rest.token_length, &rest.number);
	}
	return spare;
}

/* Fills in the event's values, and returns the pattern's length. `*bare` stays true if it has only keys and marks. */
static size_t make_pattern(char *pattern, struct event *event, const char *field, size_t length, bool *bare)
{
	char *out = pattern;
	for (struct attr attr = {0}; attr.offset <= length; *out++ = ',') {
		split_pair(field, length, &attr);
		out = copy_printable(out, attr.key, attr.token);
		int64_t *next = event->values + event->value_count;
		if (event->value_count < EVENT_VALUES && canonical_integer(attr.token, attr.token_length, next)) {
			*out++ = VALUE_MARK;
			event->value_count++;
			continue;
		}
		*bare = false;
		const char *end = copy_printable(out, attr.token, attr.token + attr.token_length);
		out = pattern_make(out, out, (size_t)(end - out), spare_values(event, field, length, attr), next,
				   &event->value_count);
	}
	return (size_t)(out - pattern) - 1;
}

/* `room` has four bytes for each one of the field. */
static bool take_field(struct event *event, const char *field, size_t length, char *room)
{
	bool bare = true;
	size_t made = make_pattern(room, event, field, length, &bare);
	if (made > WORD_MAX)
		return false;
	event->attrs = bare ? word_intern(room, made) : overflow_try_word(event->kind, room, made);
	if (event->attrs)
		return true;
	size_t whole = (size_t)(copy_printable(room, field, field + length) - room);
	if (whole <= WORD_MAX) {
		overflow_assign(event, overflow_keep(0, room, whole), whole);
	} else { /* only its pattern is short enough */
		event->value_count = 0;
		event->attrs = word_intern(room, make_pattern(room, event, field, length, &bare));
	}
	return true;
}

bool attrs_parse(struct event *event, const char *field, size_t length)
{
	event->attrs = NULL;
	event->value_count = 0;
	if (!length || (length == 1 && field[0] == '-'))
		return true;
	char small[1024], *room = length * 4 < sizeof small ? small : allocate(length + 1, 4);
	bool taken = take_field(event, field, length, room);
	if (!taken)
		event->value_count = 0;
	if (room != small)
		free(room);
	return taken;
}

static void print_pair(struct buffer *field, const struct attr *attr)
{
	char digits[DECIMAL_ROOM];
	buffer_add(field, ",", field->length > 0);
	buffer_add(field, attr->key, attr->key_length);
	buffer_add(field, "=", 1);
	if (attr->token)
		buffer_add(field, attr->token, attr->token_length);
	else
		buffer_add(field, digits, (size_t)(integer_put(digits, attr->number) - digits));
}

/* A pair that would make the field too long for a word is left out. */
static void replace(struct event *event, const char *key, struct attr *pair)
{
	struct buffer field = {0};
	if (pair) {
		pair->key = key;
		pair->key_length = strlen(key);
	}
	for (struct attr old = {0}; attrs_next(event, &old);) {
		if (!has_key(&old, key)) {
			print_pair(&field, &old);
		} else if (pair) {
			print_pair(&field, pair);
			pair = NULL;
		}
	}
	if (pair)
		print_pair(&field, pair);
	struct event changed = *event;
	if (attrs_parse(&changed, field.data, field.length))
		*event = changed;
	buffer_free(&field);
}

void attrs_set_number(struct event *event, const char *key, int64_t number)
{
	replace(event, key, &(struct attr){.number = number});
}

void attrs_set_text(struct event *event, const char *key, const char *text)
{
	char *token = allocate(strlen(text) + 1, 4);
	size_t length = token_escape(token, text, strlen(text), ",=");
	replace(event, key, length ? &(struct attr){.token = token, .token_length = length} : NULL);
	free(token);
}

void attrs_set_word(struct event *event, const char *key, const struct word *word)
{
	attrs_set_text(event, key, word ? word->text : "");
}

bool attrs_valid(const char *pattern, size_t length, unsigned marks)
{
	for (size_t i = 0; i < length; i++) {
		if (pattern[i] == VALUE_MARK && i)
			marks--;
		else if ((unsigned char)pattern[i] <= ' ' || pattern[i] == 0x7f)
			return false;
	}
	return !marks;
}
