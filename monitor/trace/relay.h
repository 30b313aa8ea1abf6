/* Stands before a writer. While it is started, the writing is done on a thread of its own, and the caller goes on to
 * make the next events. The trace is the same. */
#pragma once

#include "monitor/trace/writer.h"
#include "monitor/trace/writer_rows.h"

/* Set the writer, and zero the rest. */
struct relay {
	struct writer *writer;
	struct relay_thread *thread; /* NULL unless it is started */
	struct buffer times;
};

/* False if no thread can be had. Until it is stopped, nothing else is done with the writer. */
bool relay_start(struct relay *);

/* Room for the times of the next rows, and after them their durations, which spares a copy. relay_add_rows must be
 * the next call, and takes them from nowhere else. */
int64_t *relay_times(struct relay *, size_t count, size_t model_count);

/* As writer_add and writer_add_rows. A failure may show only in a later call, and `reach` only once it is stopped. */
int relay_add(struct relay *, const struct event *);
int relay_add_rows(struct relay *, struct event_rows, int64_t *reach);

/* Waits until all is written, and frees that room. -1 with a fault. */
int relay_stop(struct relay *, int64_t *reach);
