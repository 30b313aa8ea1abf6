#include "monitor/trace/attrs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/trace/buffer.h"
#include "monitor/trace/pattern.h"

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

bool attrs_next(const struct event *event, struct attr *attr)
{
	if (!event->attrs || attr->offset >= event->attrs->length)
		return false;
	split_pair(event->attrs->text, event->attrs->length, attr);
	if (attr->token_length == 1 && attr->token[0] == VALUE_MARK) {
		attr->number = event->values[attr->values_seen++ % EVENT_VALUES];
		attr->token = NULL;
	} else if (canonical_integer(attr->token, attr->token_length, &attr->number)) {
		attr->token = NULL;
	}
	return true;
}

static bool has_key(const struct attr *attr, const char *key)
{
	return strncmp(attr->key, key, attr->key_length) == 0 && !key[attr->key_length];
}

static bool find(const struct event *event, const char *key, struct attr *attr)
{
	*attr = (struct attr){0};
	if (!event->attrs || !strstr(event->attrs->text, key))
		return false;
	while (attrs_next(event, attr))
		if (has_key(attr, key))
			return true;
	return false;
}

bool attrs_has(const struct event *event, const char *key)
{
	struct attr attr;
	return find(event, key, &attr);
}

int64_t attrs_number(const struct event *event, const char *key, int64_t otherwise)
{
	if (!event->attrs)
		return otherwise;
	/* Nearly always it is the first pair, as req= is. */
	const char *text = event->attrs->text, *rest = key;
	for (; *rest && *rest == *text; rest++)
		text++;
	if (!*rest && text[0] == '=' && text[1] == VALUE_MARK && (text[2] == ',' || !text[2]))
		return event->values[0];
	struct attr attr;
	return find(event, key, &attr) && !attr.token ? attr.number : otherwise;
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

bool attrs_parse(struct event *event, const char *field, size_t length)
{
	event->attrs = NULL;
	event->value_count = 0;
	if (!length || (length == 1 && field[0] == '-'))
		return true;
	char small[1024];
	char *pattern = length * 4 < sizeof small ? small : allocate(length + 1, 4), *out = pattern;
	for (struct attr attr = {0}; attr.offset <= length;) {
		split_pair(field, length, &attr);
		bool marked = event->value_count < EVENT_VALUES &&
			      canonical_integer(attr.token, attr.token_length, &event->values[event->value_count]);
		out = copy_printable(out, attr.key, attr.token + (marked ? 0 : attr.token_length));
		if (marked) {
			*out++ = VALUE_MARK;
			event->value_count++;
		}
		*out++ = ',';
	}
	size_t made = (size_t)(out - pattern) - 1;
	if (made <= WORD_MAX)
		event->attrs = word_intern(pattern, made);
	else
		event->value_count = 0;
	if (pattern != small)
		free(pattern);
	return made <= WORD_MAX;
}

static void print_pair(struct buffer *field, const struct attr *attr)
{
	buffer_print(field, "%s%.*s=", field->length ? "," : "", (int)attr->key_length, attr->key);
	if (attr->token)
		buffer_add(field, attr->token, attr->token_length);
	else
		buffer_print(field, "%" PRId64, attr->number);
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

void attrs_set_word(struct event *event, const char *key, const struct word *word)
{
	if (!word) {
		replace(event, key, NULL);
		return;
	}
	char *token = allocate(word->length, 4);
	size_t length = token_escape(token, word->text, word->length, ",=");
	replace(event, key, &(struct attr){.token = token, .token_length = length});
	free(token);
}

bool attrs_valid(const struct event *event)
{
	unsigned marks = 0;
	for (const char *c = event->attrs ? event->attrs->text : ""; *c; c++) {
		if (*c == VALUE_MARK)
			marks++;
		else if ((unsigned char)*c <= ' ' || *c == 0x7f)
			return false;
	}
	return marks == event->value_count && marks <= EVENT_VALUES;
}
