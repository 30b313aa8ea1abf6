/* The pieces of the page's JSON. Each member and each item is written with a comma after it, and json_close takes the
 * last one back, so the sink must be one in memory. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/word.h"

/* Ends a list or an object with `closing`, which takes the place of a last comma. */
void json_close(struct sink *, const char *closing);

/* Members. NULL is the empty text. */
void json_text(struct sink *, const char *key, const char *text);
void json_word(struct sink *, const char *key, const struct word *);
void json_number(struct sink *, const char *key, int64_t);

/* A list as an item. A number that stands several times in a row is [NUMBER, TIMES], and last zeros are left out. */
void json_runs(struct sink *, const int64_t *values, size_t count);
