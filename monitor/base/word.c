#include "monitor/base/word.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/base/checksum.h"
#include "monitor/base/fault.h"

/* Chains only ever grow at the head, so readers need no lock. */
enum { BUCKETS = 1 << 19 };
static _Atomic(const struct word *) buckets[BUCKETS];
static atomic_uint words_made;

/* A word goes to a bucket only if its slot here is taken. So a short command touches few of the buckets' pages. */
enum { FRONT_SLOTS = 1 << 14 };
static _Atomic(const struct word *) front[FRONT_SLOTS];

size_t token_escape(char *to, const char *text, size_t length, const char *also)
{
	char *out = to;
	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)text[i];
		bool misleads = i == 0 && (c == '#' || (c == '-' && length == 1));
		if (c <= ' ' || c == 0x7f || c == '\\' || misleads || strchr(also, c)) {
			*out++ = '\\';
			*out++ = (char)('0' + (c >> 6));
			*out++ = (char)('0' + (c >> 3 & 7));
			*out++ = (char)('0' + (c & 7));
		} else {
			*out++ = (char)c;
		}
	}
	return (size_t)(out - to);
}

/* The byte that three octal digits name, or 0. */
static unsigned octal_byte(const char *digits)
{
	unsigned value = 0;
	for (int i = 0; i < 3; i++) {
		if (digits[i] < '0' || digits[i] > '7')
			return 0;
		value = value * 8 + (unsigned)(digits[i] - '0');
	}
	return value < 256 ? value : 0;
}

size_t token_unescape(char *to, const char *token, size_t length)
{
	size_t made = 0;
	for (size_t i = 0; i < length; i++) {
		unsigned byte = token[i] == '\\' && i + 3 < length ? octal_byte(token + i + 1) : 0;
		if (to)
			to[made] = (char)(byte ? byte : (unsigned char)token[i]);
		made++;
		i += byte ? 3 : 0;
	}
	return made;
}

static struct word *word_make(const char *text, size_t length)
{
	char *token = allocate(length, 4);
	size_t token_length = token_escape(token, text, length, "");
	bool plain = token_length == length;
	struct word *word = allocate(1, sizeof *word + length + 1 + (plain ? 0 : token_length + 1) + WORD_SLACK);
	char *room = (char *)(word + 1);
	word->text = memcpy(room, text, length);
	word->token = plain ? word->text : memcpy(room + length + 1, token, token_length);
	word->length = (uint32_t)length;
	word->token_length = (uint32_t)token_length;
	word->id = atomic_fetch_add(&words_made, 1) + 1;
	free(token);
	return word;
}

static const struct word *search(const struct word *word, const char *text, size_t length)
{
	while (word && (word->length != length || memcmp(word->text, text, length) != 0))
		word = word->next;
	return word;
}

const struct word *word_find(const char *text, size_t length)
{
	uint64_t hash = checksum(text, length);
	const struct word *first = atomic_load(&front[hash % FRONT_SLOTS]);
	if (!first)
		return NULL;
	return search(first, text, length) ?: search(atomic_load(&buckets[hash % BUCKETS]), text, length);
}

const struct word *word_intern(const char *text, size_t length)
{
	length = length ? strnlen(text, LESSER(length, (size_t)WORD_MAX)) : 0;
	if (!length)
		return NULL;
	uint64_t hash = checksum(text, length);
	_Atomic(const struct word *) *slot = &front[hash % FRONT_SLOTS];
	for (struct word *made = NULL;;) {
		const struct word *head = atomic_load(slot), *word = search(head, text, length);
		if (word) {
			free(made);
			return word;
		}
		if (head && slot == &front[hash % FRONT_SLOTS]) {
			slot = &buckets[hash % BUCKETS];
			continue;
		}
		made = made ? made : word_make(text, length);
		made->next = head;
		if (atomic_compare_exchange_strong(slot, &head, made))
			return made;
	}
}

const struct word *word_of(const char *text)
{
	return text ? word_intern(text, strlen(text)) : NULL;
}

const struct word *word_format(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	const struct word *word = word_of(must_alloc(length < 0 ? NULL : text));
	free(text);
	return word;
}

const struct word *word_take(struct buffer *text)
{
	if (text->failed)
		out_of_memory();
	const struct word *word = word_intern(text->data, text->length);
	buffer_free(text);
	return word;
}

const struct word *word_of_token(const char *token, size_t length)
{
	if (length == 1 && token[0] == '-')
		return NULL;
	if (!memchr(token, '\\', length))
		return word_intern(token, length);
	char *text = allocate(length, 1);
	const struct word *word = word_intern(text, token_unescape(text, token, length));
	free(text);
	return word;
}

const char *word_text(const struct word *word)
{
	return word ? word->text : "-";
}

const char *word_token(const struct word *word)
{
	return word ? word->token : "-";
}

int word_compare(const struct word *a, const struct word *b)
{
	return strcmp(a ? a->text : "", b ? b->text : "");
}
