/* The `events` file of a trace, or of one node of it (else `node` is NULL): whole, or a piece at a time. */
#pragma once

#include <sys/types.h>

#include "filters/text/table.h"
#include "monitor/trace/trace.h"

/* The whole text, header and all. */
int events_file(struct trace *, struct sink *);
int node_events_file(struct trace *, const struct node *, struct sink *);

/* The same rows, for .csv and .json. */
int events_table(struct trace *, struct table *);
int node_events_table(struct trace *, const struct node *, struct table *);

/* The text's exact size. -1 with a fault. */
int64_t events_size(struct trace *, const struct node *);

/* A place in the text. One thread at a time may use it; any number of readers may share a trace. */
struct events_reader;

struct events_reader *events_open(struct trace *, const struct node *);

/* As pread: short only at the end, and -1 with a fault. Going on from the last read is the quickest. */
ssize_t events_read(struct events_reader *, char *to, size_t length, uint64_t offset);

/* Likewise, with no copy. The bytes are good until the reader's next use. */
ssize_t events_peek(struct events_reader *, const char **bytes, size_t length, uint64_t offset);

void events_close(struct events_reader *);
