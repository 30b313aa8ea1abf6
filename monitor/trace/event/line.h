/* An event as a line of text. It lives here because a trace stores the length of its lines. */
#pragma once

#include "monitor/base/decimal.h"
#include "monitor/trace/event/overflow.h"

#define PATH_KEY "path="
#define LINE_COLUMNS "time dur node thread kind name peer tag bytes comm site attrs"
#define LINE_HEADER "#time\tdur\tnode\tthread\tkind\tname\tpeer\ttag\tbytes\tcomm\tsite\tattrs\n"

/* The most that a line takes: three escaped names, the attributes and the numbers. */
enum { LINE_NUMBERS_ROOM = 512, LINE_BYTES_MAX = 13 * WORD_MAX + LINE_NUMBERS_ROOM };

/* Enough room for line_put. */
static inline size_t line_room(const struct event *event)
{
	size_t room = LINE_NUMBERS_ROOM + (overflows(event->attrs) ? (size_t)event->values[OVERFLOW_LENGTH] : 0);
#pragma GCC unroll 4
	for (int i = 0; i < EVENT_LABELS; i++)
		if (i == LABEL_COMM && !ident_is_plain(event->comm))
			room += IDENT_ROOM;
		else if (event->labels[i])
			room += ((const struct word *)event->labels[i])->token_length;
	return room;
}

/* A line's length, with its newline, is the sum of two: that of its times and values, and that of the rest. */
static inline size_t line_changing_length(const struct event *event)
{
	size_t length = seconds_length(event->time) + seconds_length(event->dur);
	for (unsigned i = 0; i < event->value_count; i++)
		length += integer_length(event->values[i]) - 1;
	return length;
}

size_t line_steady_length(const struct event *);

static inline size_t line_length(const struct event *event)
{
	return line_changing_length(event) + line_steady_length(event);
}

/* Writes the line and returns its end. It may spoil the rest of its room. */
char *line_put(char *to, const struct event *);

/* Likewise, the attrs field alone. */
char *line_put_attrs(char *to, const struct event *);
