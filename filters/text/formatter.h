/* Writes many event lines, with the bytes that line_put gives, in less time. Most of a line is the
 * same each time that its call recurs, so that text is kept, and only the numbers are filled in. */
#pragma once

#include "monitor/base/buffer.h"
#include "monitor/trace/event/event.h"

/* One thread at a time may use it. Its memory is fixed, and free() ends it. */
struct formatter;

struct formatter *formatter_new(void);

/* Appends the event's line. */
void formatter_put(struct formatter *, struct buffer *text, const struct event *);
