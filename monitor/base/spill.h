/* Bytes that are written once, in order, and then read at any offset by any number of threads. They stay in memory
 * while they are few, and otherwise go to a scratch file. paged.h is for what changes after it is written. */
#pragma once

#include <stdint.h>

#include "monitor/base/buffer.h"

/* Zeroed is empty. */
struct spill {
	struct buffer tail; /* the latest bytes: add to it, and then call spill_trim */
	uint64_t written;   /* the bytes before those */
	int fd;
	bool has_file;
	const struct word *failure; /* sticky; bytes are lost from then on */
};

static inline uint64_t spill_size(const struct spill *spill)
{
	return spill->written + spill->tail.length;
}

/* Moves the tail to the file if it is longer than `held`. Each of these three gives -1 with a fault. */
int spill_trim(struct spill *, size_t held);
int spill_status(const struct spill *);
int spill_read(const struct spill *, void *to, size_t length, uint64_t offset);

/* A hint that these bytes will soon be read. It does nothing unless the file may have outgrown the system's cache. */
void spill_expect(const struct spill *, size_t length, uint64_t offset);

/* Adds a block compressed, and empties it. spill_unpack takes the offsets of its start and end, and its length. */
void spill_pack(struct spill *, struct buffer *block);
int spill_unpack(const struct spill *, void *to, size_t length, uint64_t start, uint64_t end);

void spill_free(struct spill *);
