#include "monitor/trace/index.h"

#include <string.h>

#include "monitor/base/map.h"
#include "monitor/base/varint.h"

/* Entries must tile the file, so that no byte escapes a checksum and no chunk is listed twice. */
static bool take_entries(struct trace *trace, const struct buffer *entries, uint64_t *covered)
{
	if (entries->length % INDEX_ENTRY_BYTES)
		return false;
	for (size_t at = 0; at < entries->length; at += INDEX_ENTRY_BYTES) {
		const uint8_t *entry = (const uint8_t *)entries->data + at;
		struct chunk chunk = {.offset = fixed_get(entry, 8)};
		if (chunk.offset != *covered || !chunk_header_get(entry + 8, &chunk) ||
		    chunk_end(&chunk) > trace->file_bytes)
			return false;
		*covered = chunk_end(&chunk);
		*BUFFER_PUSH(&trace->chunks, struct chunk) = chunk;
	}
	return true;
}

static bool read_trailer(const struct trace *trace, uint64_t *index_offset)
{
	uint8_t stored[TRAILER_BYTES], expected[TRAILER_BYTES];
	if (trace->file_bytes < FILE_HEADER_BYTES + TRAILER_BYTES ||
	    !read_fully(trace->fd, stored, sizeof stored, trace->file_bytes - TRAILER_BYTES))
		return false;
	*index_offset = fixed_get(stored + 8, 8);
	trailer_put(expected, *index_offset);
	return memcmp(stored, expected, sizeof stored) == 0;
}

static bool read_index(struct trace *trace, uint64_t index_offset)
{
	uint64_t covered = FILE_HEADER_BYTES, end = trace->file_bytes - TRAILER_BYTES;
	struct chunk chunk = {.offset = index_offset};
	struct buffer entries = {0};
	while (chunk.offset < end && chunk_read_header(trace->fd, &chunk) && chunk.type == CHUNK_INDEX &&
	       chunk_read(trace->fd, &chunk, &entries) && take_entries(trace, &entries, &covered))
		chunk.offset = chunk_end(&chunk);
	buffer_free(&entries);
	return chunk.offset == end && covered == index_offset;
}

/* The next place from `offset` on that starts as a chunk does, or the end of the file. */
static uint64_t find_magic(const struct trace *trace, uint64_t offset)
{
	char window[16384];
	const size_t magic = strlen(CHUNK_MAGIC);
	for (; offset + CHUNK_HEADER_BYTES <= trace->file_bytes; offset += sizeof window - magic) {
		size_t length = LESSER(sizeof window, trace->file_bytes - offset);
		const char *hit = read_fully(trace->fd, window, length, offset)
					  ? memmem(window, length, CHUNK_MAGIC, magic)
					  : NULL;
		if (hit)
			return offset + (uint64_t)(hit - window);
	}
	return trace->file_bytes;
}

/* A chunk of events that the scan has met. */
struct sighting {
	uint64_t key[2];
};

static bool is_new(struct map *sighted, const struct chunk *chunk)
{
	size_t known = sighted->count;
	map_get(sighted, (uint64_t[]){(uint64_t)chunk->node << 32 | chunk->thread, chunk->ordinal});
	return sighted->count > known;
}

/* An index that is out of place still names the chunks whose own headers are lost. */
static void add_unsighted(struct trace *trace, const struct buffer *entries, struct map *sighted)
{
	for (size_t at = 0; at + INDEX_ENTRY_BYTES <= entries->length; at += INDEX_ENTRY_BYTES) {
		struct chunk chunk = {.damaged = true};
		if (chunk_header_get((const uint8_t *)entries->data + at + 8, &chunk) && chunk.type == CHUNK_EVENTS &&
		    is_new(sighted, &chunk))
			*BUFFER_PUSH(&trace->chunks, struct chunk) = chunk;
	}
}

/* Bytes may be missing from inside a chunk, so a header's length is trusted only once its payload checks. The budget
 * keeps a file that is all false headers from being read again for each of them. */
static void scan_for_chunks(struct trace *trace)
{
	struct buffer payload = {0};
	struct map sighted = MAP_OF(struct sighting);
	int64_t budget = 4 * (int64_t)trace->file_bytes;
	trace->chunks.length = 0;
	for (uint64_t offset = find_magic(trace, 0); offset < trace->file_bytes;) {
		struct chunk chunk = {.offset = offset};
		bool headed = chunk_read_header(trace->fd, &chunk);
		bool inside = headed && chunk_end(&chunk) <= trace->file_bytes;
		budget -= inside ? chunk.packed_bytes : 0;
		chunk.damaged = !inside || budget < 0 || !chunk_read(trace->fd, &chunk, &payload);
		if (chunk.type == CHUNK_INDEX && !chunk.damaged)
			add_unsighted(trace, &payload, &sighted);
		else if (headed && chunk.type != CHUNK_INDEX &&
			 (chunk.type != CHUNK_EVENTS || is_new(&sighted, &chunk)))
			*BUFFER_PUSH(&trace->chunks, struct chunk) = chunk;
		offset = find_magic(trace, chunk.damaged ? offset + 1 : chunk_end(&chunk));
	}
	map_free(&sighted);
	buffer_free(&payload);
}

enum index_state index_load(struct trace *trace)
{
	uint64_t index_offset;
	bool ended = read_trailer(trace, &index_offset);
	if (ended && read_index(trace, index_offset))
		return INDEX_SOUND;
	scan_for_chunks(trace);
	return ended ? INDEX_DAMAGED : INDEX_CUT_OFF;
}

void index_take(struct trace *trace, const struct buffer *entries)
{
	for (size_t at = 0; at < entries->length; at += INDEX_ENTRY_BYTES) {
		const uint8_t *entry = (const uint8_t *)entries->data + at;
		struct chunk *chunk = BUFFER_PUSH(&trace->chunks, struct chunk);
		chunk->offset = fixed_get(entry, 8);
		chunk->damaged = !chunk_header_get(entry + 8, chunk);
	}
}
