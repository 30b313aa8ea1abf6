/* Where a file's bytes go: a descriptor, memory, or the mount's spool. Failure is sticky, so a writer checks once. */
#pragma once

#include <stdint.h>

#include "monitor/base/buffer.h"

enum { SINK_ROOM_MAX = 1 << 20 };

struct sink {
	struct buffer held;
	uint64_t drained; /* bytes before those held */
	/* Takes the bytes, or gives -1 with a fault. With none, they all stay in `held`. */
	int (*drain)(void *context, const char *bytes, size_t length);
	void *context;
	bool failed; /* a long writer may look, and stop early */
	const struct word *failure;
	enum fault_code failure_code;
};

/* A sink on a descriptor, which stays the caller's. */
struct sink sink_on(int fd);

/* Room for `length` bytes, never NULL; ask for SINK_ROOM_MAX at a time where there is a choice.
 * Write there, then pass the end to sink_advance. */
char *sink_room(struct sink *, size_t length);
void sink_advance(struct sink *, const char *end);

void sink_bytes(struct sink *, const void *bytes, size_t length);
void sink_text(struct sink *, const char *text);
void sink_print(struct sink *, const char *format, ...) __attribute__((format(printf, 2, 3)));
void sink_integer(struct sink *, int64_t);
void sink_seconds(struct sink *, int64_t nanoseconds); /* nine decimals */

/* Drains what is held. */
void sink_flush(struct sink *);

/* Drains the rest and frees the memory. -1 with the first fault if anything failed. */
int sink_close(struct sink *);

/* Makes one file of the tree from a trace. -1 with a fault. The same trace always gives the same bytes. */
struct trace;
typedef int file_function(struct trace *, struct sink *);
