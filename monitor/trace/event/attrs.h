/* An event's attributes: key=value pairs. Keys come from attributes.h, or are plain tokens without `,` or `=`. */
#pragma once

#include <stdatomic.h>

#include "monitor/trace/event/attributes.h"
#include "monitor/trace/event/event.h"

struct attr {
	const char *key, *token; /* escaped, and not ended by a NUL. `token` is NULL for an integer. */
	size_t key_length, token_length;
	int64_t number;
	size_t offset, values_seen; /* where attrs_next goes on */
};

/* Steps through the pairs. Start with a zeroed `attr`. Its texts are good until this thread reads other attributes. */
bool attrs_next(const struct event *, struct attr *);

/* The value of a pair that has a token, unescaped and with a NUL after it. "-" is empty. Good until the next. */
const char *attr_text(const struct attr *);

/* Private. A pattern's word remembers a bit for each of its keys, so most keys that it lacks need no search. */
uint32_t attrs_sketch(const struct word *pattern);
bool attrs_search(const struct event *, const char *key);
int64_t attrs_search_number(const struct event *, const char *key, size_t length, int64_t otherwise);

static inline uint32_t attr_key_bit(const char *key, size_t length)
{
	return 2u << (length ? ((uint8_t)key[0] * 5u + (uint8_t)key[length - 1] * 3u + length) % 31 : 0);
}

ALWAYS_INLINE bool attrs_may_have(const struct event *event, const char *key)
{
	return event->attrs &&
	       (atomic_load_explicit(&event->attrs->keys, memory_order_relaxed) ?: attrs_sketch(event->attrs)) &
		       attr_key_bit(key, strlen(key));
}

static inline bool attrs_has(const struct event *event, const char *key)
{
	return attrs_may_have(event, key) && attrs_search(event, key);
}

/* The integer under `key`, or `otherwise` if there is none. */
static inline int64_t attrs_number(const struct event *event, const char *key, int64_t otherwise)
{
	return attrs_may_have(event, key) ? attrs_search_number(event, key, strlen(key), otherwise) : otherwise;
}

/* The value under `key`, unescaped, or NULL. */
const struct word *attrs_word(const struct event *, const char *key);

/* The same for a value that names a window or a file, or may differ on each line. */
const struct ident *attrs_ident(const struct event *, const char *key);

/* Each replaces the pair in its place, or adds it at the end. They intern: in a hot loop, copy a prepared event and
 * change its `values`. Setting no word removes the pair. */
void attrs_set_number(struct event *, const char *key, int64_t number);
void attrs_set_word(struct event *, const char *key, const struct word *);
void attrs_set_text(struct event *, const char *key, const char *text);

/* Takes the attrs field of a line, with no white space in it. False if it is too long for a word. */
bool attrs_parse(struct event *, const char *field, size_t length);

/* Whether a stored pattern is fit for a line, and has so many marks. */
bool attrs_valid(const char *pattern, size_t length, unsigned marks);

/* The pattern for `values` and `value_count`. This interns attributes that overflow. */
const struct word *attrs_pattern(const struct event *);
