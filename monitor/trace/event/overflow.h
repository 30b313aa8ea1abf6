/* Attributes that no pattern captures, such as a random name on each line, would each take a word for ever. So once
 * such words have had their share of memory, further ones overflow: their text goes to a paged array that lasts as
 * long as the program. Then `attrs` is a lone VALUE_MARK, `value_count` is 0, and `values` says where the text lies.
 * Any thread may call.
 */
#pragma once

#include "monitor/trace/event/event.h"

enum { OVERFLOW_OFFSET, OVERFLOW_LENGTH }; /* in `values` */

static inline bool overflows(const struct word *attrs)
{
	return attrs && attrs->text[0] == VALUE_MARK;
}

/* The word for attributes with this text, or NULL if they must overflow. */
const struct word *overflow_try_word(enum kind, const char *text, size_t length);

/* Keeps the text, and gives its offset. With a `key` other than 0, it is kept only the first time. */
int64_t overflow_keep(uint64_t key, const char *text, size_t length);

/* Makes a stretch of kept text, of at most WORD_MAX bytes, the event's attributes. */
void overflow_assign(struct event *, int64_t offset, size_t length);

/* The text of such `values`, with a NUL after it. It is good until this thread asks for another. */
const char *overflow_text(const int64_t *values);

/* -1 with a fault if texts have been lost. */
int overflow_status(void);
