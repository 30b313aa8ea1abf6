/* A live file's lines, packed for the part's chunks. This runs inside the user's job, so it is made to be quick rather
 * than tight: the gatherer codes the trace itself.
 *
 * A line is coded against the latest one in its slot, which its site and kind choose: the slot, a byte of lengths and
 * flags, the time since the line before, the duration, whatever else has changed, and the steps of its values.
 */
#pragma once

#include "monitor/part/part.h"
#include "monitor/trace/format/chunk.h"

enum { BATCH_SLOTS = 256 };

/* Zeroed is ready. */
struct batch {
	struct buffer bytes;
	struct line slots[BATCH_SLOTS];
	int64_t time;
	size_t at;     /* in reading */
	bool is_tight; /* room is worth more than time: this may take a third of it, for 5 ns a line */
};

/* Appends the lines to `out` as one chunk. None is given a time before the line that came before it. */
bool batch_pack(struct batch *, const struct line *lines, size_t count, struct buffer *out);

/* False if the chunk is damaged. */
bool batch_open(struct batch *, int fd, const struct chunk *);

/* The next line, good until the next call, or NULL. */
const struct line *batch_next(struct batch *);
