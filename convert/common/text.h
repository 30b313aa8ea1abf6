/* Names and numbers, as the formats that know no escapes take them. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/word.h"

/* The longest plain text. Old readers keep a string in a buffer of fixed size. */
enum { PLAIN_MAX = 1000 };

/* Turns a field of a line into text in which quotes, backslashes, controls, `%` and what is not UTF-8 read as %XX.
 * What is too long ends in "...". `to` needs PLAIN_MAX + 1 bytes, for a NUL. Returns the length. */
size_t plain_text(char *to, const char *token, size_t length);

/* A field of a line as plain text. */
void sink_plain(struct sink *, const char *token);

/* Each number with a space before it. */
void sink_integers(struct sink *, const int64_t *numbers, size_t count);
#define SINK_INTEGERS(sink, ...) sink_integers(sink, (int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__})))

/* `units` / 10^decimals, with all its decimals: from 1 to 8. `units` is not negative. */
void sink_fixed(struct sink *, int64_t units, unsigned decimals);

/* Enough digits to give the same double back. */
void sink_real(struct sink *, double);
