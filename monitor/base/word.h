/* Interned names. Equal texts give the same pointer, which lasts as long as the program. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "monitor/base/hash.h"

enum { WORD_MAX = 65535 }; /* bytes; longer texts are cut, so whoever reads input checks first */

enum { WORD_SLACK = 32 }; /* this many bytes of any text or token may be read, for copies of a fixed size */

struct word {
	const char *text;  /* as it is, with a NUL after it and none inside */
	const char *token; /* as one field of a line: see token_escape */
	uint32_t length, token_length;
	uint32_t id; /* small and unique, for arrays. It depends on what was read before: never sort by it. */
	_Atomic uint32_t call_type; /* filters/model/calls.c keeps its answer here */
	_Atomic uint32_t pattern;   /* and ident.c its index */
	_Atomic uint32_t keys;	    /* and attrs.c its sketch of a pattern's keys */
	const struct word *next;
};

/* NULL stands for "none" everywhere, and is what the empty text gives. */
const struct word *word_intern(const char *text, size_t length);
const struct word *word_find(const char *text, size_t length); /* NULL unless it is a word already */
const struct word *word_of(const char *text);
const struct word *word_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The text that a buffer holds. Frees the buffer. */
struct buffer;
const struct word *word_take(struct buffer *);

/* The word that a field of a line stands for. "-" is none. */
const struct word *word_of_token(const char *token, size_t length);

/* The text or the token, and "-" for none. */
const char *word_text(const struct word *);
const char *word_token(const struct word *);

/* Orders by text, with none first. */
int word_compare(const struct word *, const struct word *);

/* Writes `text` as one token: white space, controls, `\`, the bytes in `also`, a leading `#` and a lone `-` become
 * `\ooo`. `to` needs four bytes for each one of the text. Returns the length, and adds no NUL. */
size_t token_escape(char *to, const char *text, size_t length, const char *also);

/* The reverse. A `\` without three octal digits, and `\000`, stay as they are. `to` may be `token`, or NULL. */
size_t token_unescape(char *to, const char *token, size_t length);

/* A place in a small table of recent look-ups, which has 1 << `bits`. */
static inline size_t words_place(const struct word *a, const struct word *b, uint64_t more, int bits)
{
	return hash_place((uintptr_t)a * 31 + (uintptr_t)b * 1021 + more, bits);
}

static inline bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static inline bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The list has commas, or is NULL. */
static inline bool list_has(const char *list, const char *name)
{
	for (size_t length; list && *list; list += length + !!list[length]) {
		length = strcspn(list, ",");
		if (length == strlen(name) && !strncmp(list, name, length))
			return true;
	}
	return false;
}
