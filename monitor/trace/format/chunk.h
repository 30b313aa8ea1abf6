/* This folder turns events into the bytes of a trace file and back. aims(5) specifies them.
 *
 * The frames of a trace file: its header, chunks and trailer. aims(5) gives the bytes.
 * Nothing here exits or prints, since the monitor frames its parts the same way. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "monitor/base/buffer.h"
#include "monitor/base/io.h"

enum {
	FORMAT_VERSION = 2, /* that is written; all earlier ones are read */
	FILE_HEADER_BYTES = 16,
	CHUNK_HEADER_BYTES = 96,
	TRAILER_BYTES = 24,
	INDEX_ENTRY_BYTES = 8 + CHUNK_HEADER_BYTES,
	CHUNK_ROWS_MAX = 1 << 16,
	CHUNK_BYTES_MAX = 1 << 24, /* of a payload, unpacked */
	CHUNK_SLACK = 32,	   /* spare room after a payload that has been read */
};

#define FILE_MAGIC "\211AIMS\r\n\032"
#define CHUNK_MAGIC "\211CHK"
#define TRAILER_MAGIC "\211AIMSEND"

enum chunk_type {
	CHUNK_EVENTS = 1,
	CHUNK_ATTACHMENT,
	CHUNK_INDEX,
	CHUNK_LINES, /* in the monitor's parts only */
	CHUNK_NOTE,  /* in parts only */
	CHUNK_TOTALS,
	CHUNK_CHECKPOINT,
};

struct chunk {
	uint32_t type, packed_bytes, bytes;
	uint32_t node, thread, rows;
	uint32_t kinds;	       /* KIND_BIT of each kind inside */
	uint32_t depth, floor; /* regions open before the first row; the fewest open at any point */
	uint64_t ordinal;      /* the thread's events before this chunk */
	int64_t first, last;   /* times of the first and last rows */
	int64_t reach;	       /* the latest event_end */
	uint64_t text_bytes;   /* of its rows as event lines */
	uint64_t checksum;     /* of the packed payload */
	/* The rest is not in the header. */
	bool damaged;
	bool is_hasty;	      /* to be packed quickly rather than tightly */
	uint64_t offset;      /* in the file */
	uint64_t text_so_far; /* the thread's text_bytes up to and with this chunk */
};

static inline uint64_t chunk_end(const struct chunk *chunk)
{
	return chunk->offset + CHUNK_HEADER_BYTES + chunk->packed_bytes;
}

void chunk_header_put(uint8_t to[CHUNK_HEADER_BYTES], const struct chunk *);

/* False unless the bytes are a sound header within the limits. Leaves `offset` alone. */
bool chunk_header_get(const uint8_t from[CHUNK_HEADER_BYTES], struct chunk *);

/* Appends the header and the packed payload to `out`, and fills in the chunk's sizes and checksum. */
bool chunk_pack(struct buffer *out, struct chunk *, const void *payload, size_t length);

/* Reads the header at `chunk->offset`. */
bool chunk_read_header(int fd, struct chunk *);

/* Replaces `stored` with the chunk as it lies in the file, and verifies it. */
bool chunk_fetch(int fd, const struct chunk *, struct buffer *stored);

/* Reads and verifies the chunk, header and all, and replaces `payload` with its unpacked bytes. */
bool chunk_read(int fd, const struct chunk *, struct buffer *payload);

void file_header_put(uint8_t to[FILE_HEADER_BYTES], uint32_t version);
void trailer_put(uint8_t to[TRAILER_BYTES], uint64_t index_offset);
