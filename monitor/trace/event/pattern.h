/* A pattern is a text with VALUE_MARK in place of some of its numbers. Texts that differ only in those numbers share
 * one pattern, so the words that a run needs do not grow with its length. */
#pragma once

#include "monitor/trace/event/event.h"

/* Copies escaped `text` to `to`, with marks for at most `most` (up to EVENT_VALUES) of the numbers inside it: the
 * longest runs of three digits or more, without their leading zeros. `values` gets the numbers from the left, and
 * `*count` goes up by as many. Returns the end. The pattern is never longer than the text, and `to` may be `text`. */
char *pattern_make(char *to, const char *text, size_t length, unsigned most, int64_t *values, uint16_t *count);

/* The reverse, for a pattern that ends in a NUL and has `count` marks. Returns the end, and adds no NUL.
 * `to` needs the pattern's length and DECIMAL_ROOM for each value. */
static inline char *pattern_fill(char *to, const char *pattern, const int64_t *values, unsigned count)
{
	for (unsigned i = 0; i < count; i++, pattern++) {
		while (*pattern != VALUE_MARK)
			*to++ = *pattern++;
		to = integer_put(to, values[i]);
	}
	while (*pattern)
		*to++ = *pattern++;
	return to;
}
