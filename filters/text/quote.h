/* Any text as a value of another language, in which it stays text. */
#pragma once

#include "filters/text/sink.h"

/* The bytes of the well-formed UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text, size_t available);

/* A JSON string with its quotes, also safe inside an HTML script. Bytes that are not UTF-8 read as `\ooo`. */
void quote_json(struct sink *, const char *text, size_t length);

/* A CSV cell. Text that a spreadsheet would run as a formula gets a `'` in front. */
void quote_csv(struct sink *, const char *text, size_t length);

/* Whether quote_csv puts an apostrophe before it. Apostrophes that it starts with do not count, so that a reader can
 * tell ours from the text's own. */
bool looks_like_formula(const char *text, size_t length);
