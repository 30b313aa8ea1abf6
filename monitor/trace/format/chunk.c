#include "monitor/trace/format/chunk.h"

#include <errno.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/base/varint.h"
#include "monitor/trace/event/line.h"

enum { HASTE_IN_A_JOB = 256 }; /* LZ4's acceleration: parts are short-lived, and the user's program waits for them */
enum { MAGIC_BYTES = 4, CHECKED_BYTES = CHUNK_HEADER_BYTES - 8, LZ4_BEST_RATIO = 255 };

#define FIELD(member) \
	{ \
		offsetof(struct chunk, member), sizeof(((struct chunk *)0)->member) \
	}
static const struct header_field {
	size_t offset, width;
} fields[] = {
	FIELD(type),  FIELD(packed_bytes), FIELD(bytes), FIELD(node),	    FIELD(thread),
	FIELD(rows),  FIELD(kinds),	   FIELD(depth), FIELD(floor),	    FIELD(ordinal),
	FIELD(first), FIELD(last),	   FIELD(reach), FIELD(text_bytes), FIELD(checksum),
};

void chunk_header_put(uint8_t to[CHUNK_HEADER_BYTES], const struct chunk *chunk)
{
	fixed_put(to, fixed_get((const uint8_t *)CHUNK_MAGIC, MAGIC_BYTES), MAGIC_BYTES);
	uint8_t *out = to + MAGIC_BYTES;
	for (const struct header_field *f = fields; f < fields + COUNT(fields); out += f++->width) {
		const void *member = (const char *)chunk + f->offset;
		fixed_put(out, f->width == 4 ? *(const uint32_t *)member : *(const uint64_t *)member, f->width);
	}
	fixed_put(out, checksum(to, CHECKED_BYTES), 8);
}

static bool within_limits(const struct chunk *c)
{
	return c->bytes <= CHUNK_BYTES_MAX && c->packed_bytes <= LZ4_COMPRESSBOUND(CHUNK_BYTES_MAX) &&
	       c->bytes / LZ4_BEST_RATIO <= c->packed_bytes && c->rows <= CHUNK_ROWS_MAX && c->node < NODES_MAX &&
	       c->thread < THREADS_MAX && 0 <= c->first && c->first <= c->last && c->last <= c->reach &&
	       c->reach < TIME_MAX && c->floor <= c->depth && c->ordinal < TIME_MAX &&
	       c->text_bytes <= (uint64_t)c->rows * LINE_BYTES_MAX;
}

bool chunk_header_get(const uint8_t from[CHUNK_HEADER_BYTES], struct chunk *chunk)
{
	if (memcmp(from, CHUNK_MAGIC, MAGIC_BYTES) != 0 ||
	    !checksum_holds(from, CHECKED_BYTES, fixed_get(from + CHECKED_BYTES, 8)))
		return false;
	const uint8_t *in = from + MAGIC_BYTES;
	for (const struct header_field *f = fields; f < fields + COUNT(fields); in += f++->width) {
		void *member = (char *)chunk + f->offset;
		if (f->width == 4)
			*(uint32_t *)member = (uint32_t)fixed_get(in, 4);
		else
			*(uint64_t *)member = fixed_get(in, 8);
	}
	return within_limits(chunk);
}

bool chunk_pack(struct buffer *out, struct chunk *chunk, const void *payload, size_t length)
{
	if (length > CHUNK_BYTES_MAX)
		return false;
	int bound = LZ4_compressBound((int)length);
	char *room = buffer_room(out, CHUNK_HEADER_BYTES + (size_t)bound);
	if (!room)
		return false;
	int haste = chunk->is_hasty ? HASTE_IN_A_JOB : 1;
	char *packed = room + CHUNK_HEADER_BYTES;
	chunk->bytes = (uint32_t)length;
	chunk->packed_bytes = (uint32_t)LZ4_compress_fast(payload, packed, (int)length, bound, haste);
	chunk->checksum = checksum(packed, chunk->packed_bytes);
	chunk_header_put((uint8_t *)room, chunk);
	out->length += CHUNK_HEADER_BYTES + chunk->packed_bytes;
	return true;
}

bool chunk_read_header(int fd, struct chunk *chunk)
{
	uint8_t header[CHUNK_HEADER_BYTES];
	return read_fully(fd, header, sizeof header, chunk->offset) && chunk_header_get(header, chunk);
}

bool chunk_fetch(int fd, const struct chunk *chunk, struct buffer *stored)
{
	uint8_t header[CHUNK_HEADER_BYTES];
	chunk_header_put(header, chunk);
	size_t length = sizeof header + chunk->packed_bytes;
	stored->length = 0;
	char *room = buffer_room(stored, length);
	if (!room || !read_fully(fd, room, length, chunk->offset))
		return false;
	stored->length = length;
	return memcmp(header, room, CHECKED_BYTES) == 0 &&
	       checksum_holds(room, CHECKED_BYTES, fixed_get((uint8_t *)room + CHECKED_BYTES, 8)) &&
	       checksum_holds(room + sizeof header, chunk->packed_bytes, chunk->checksum);
}

bool chunk_read(int fd, const struct chunk *chunk, struct buffer *payload)
{
	struct buffer stored = {0};
	payload->length = 0;
	bool sound = chunk_fetch(fd, chunk, &stored) && buffer_room(payload, chunk->bytes + CHUNK_SLACK) &&
		     LZ4_decompress_safe(stored.data + CHUNK_HEADER_BYTES, payload->data, (int)chunk->packed_bytes,
					 (int)chunk->bytes) == (int)chunk->bytes;
	payload->length = sound ? chunk->bytes : 0;
	buffer_free(&stored);
	return sound;
}

void file_header_put(uint8_t to[FILE_HEADER_BYTES], uint32_t version)
{
	fixed_put(to, fixed_get((const uint8_t *)FILE_MAGIC, 8), 8);
	fixed_put(to + 8, version, 4);
	fixed_put(to + 12, checksum(to, 12), 4);
}

void trailer_put(uint8_t to[TRAILER_BYTES], uint64_t index_offset)
{
	fixed_put(to, fixed_get((const uint8_t *)TRAILER_MAGIC, 8), 8);
	fixed_put(to + 8, index_offset, 8);
	fixed_put(to + 16, checksum(to, 16), 8);
}
