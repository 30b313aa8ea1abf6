/* An event's attributes: key=value pairs. Keys come from attributes.h, or are plain tokens without `,` or `=`. */
#pragma once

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

bool attrs_has(const struct event *, const char *key);

/* The integer under `key`, or `otherwise` if there is none. */
int64_t attrs_number(const struct event *, const char *key, int64_t otherwise);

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
