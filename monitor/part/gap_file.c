/* A gap's file is chunks. Each holds some of one of its lists, which its `thread` names, and the last holds its head.
 */
#include <string.h>

#include "monitor/part/gap.h"
#include "monitor/trace/format/chunk.h"

enum { LISTS = 4, PIECE_BYTES = 1 << 20 };

#define LISTS_OF(gap) \
	{ \
		&(gap)->totals.items, &(gap)->counts.items, &(gap)->posts.items, &(gap)->kept \
	}

static bool put(struct buffer *file, uint32_t list, const void *bytes, size_t length)
{
	return chunk_pack(file, &(struct chunk){.type = CHUNK_NOTE, .thread = list}, bytes, length);
}

bool gap_save(const struct gap *gap, struct buffer *file)
{
	const struct buffer *lists[LISTS] = LISTS_OF(gap);
	bool packed = !gap->failed;
	file->length = 0;
	for (uint32_t list = 0; list < LISTS; list++)
		for (size_t at = 0; packed && at < lists[list]->length; at += PIECE_BYTES)
			packed = put(file, list, lists[list]->data + at, LESSER(lists[list]->length - at, PIECE_BYTES));
	return packed && put(file, LISTS, &gap->head, sizeof gap->head);
}

/* The gap gets its lists, but no means to look anything up in them. */
static bool load(int fd, struct gap *gap)
{
	struct buffer *lists[LISTS] = LISTS_OF(gap), payload = {0};
	struct chunk chunk = {0};
	bool sound;
	while ((sound = chunk_read_header(fd, &chunk) && chunk.type == CHUNK_NOTE &&
			chunk_read(fd, &chunk, &payload)) &&
	       chunk.thread < LISTS) {
		buffer_add(lists[chunk.thread], payload.data, payload.length);
		gap->failed |= lists[chunk.thread]->failed;
		chunk.offset = chunk_end(&chunk);
		gap->bytes_read += CHUNK_HEADER_BYTES;
	}
	gap->bytes_read += CHUNK_HEADER_BYTES + (int64_t)chunk_end(&chunk);
	sound = sound && !gap->failed && payload.length == sizeof gap->head;
	if (sound)
		memcpy(&gap->head, payload.data, sizeof gap->head);
	buffer_free(&payload);
	return sound;
}

bool gap_add_file(struct gap *gap, int fd)
{
	struct gap next = gap_new();
	bool sound = load(fd, &next);
	gap->bytes_read += next.bytes_read;
	if (sound)
		gap_add_gap(gap, &next);
	gap_free(&next);
	return sound;
}

bool gap_read_head(int fd, struct gap_head *head)
{
	struct gap gap = gap_new();
	bool sound = load(fd, &gap);
	*head = gap.head;
	gap_free(&gap);
	return sound;
}
