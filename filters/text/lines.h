/* Event lines, in and out. aims-tally(1) says what the reader takes. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/trace/event/line.h"
#include "monitor/trace/writer.h"

void line_write(struct sink *, const struct event *);

/* Adds the lines on `fd` to a trace. `start` holds bytes that were already read from it, and may be NULL.
 * -1 with a fault that gives `name`, the line's number and the field. */
int lines_pack(int fd, const char *name, const struct buffer *start, struct writer *);

/* The trace of some lines in memory, as for a test. NULL with a fault. */
struct trace *lines_trace(const char *text);
