/* An event as a line of text. It lives here because a trace stores the length of its lines. */
#pragma once

#include "monitor/trace/event.h"

#define LINE_COLUMNS "time dur node thread kind name peer tag bytes comm site attrs"
#define LINE_HEADER "#time\tdur\tnode\tthread\tkind\tname\tpeer\ttag\tbytes\tcomm\tsite\tattrs\n"

/* The most that a line takes: three escaped names, the attributes and the numbers. */
enum { LINE_BYTES_MAX = 13 * WORD_MAX + 512, LINE_SLACK = 64 };

/* With its newline. */
size_t line_length(const struct event *);

/* Writes the line and returns its end. It may spoil LINE_SLACK bytes after that. */
char *line_put(char *to, const struct event *);

/* Likewise, the attrs field alone. */
char *line_put_attrs(char *to, const struct event *);
