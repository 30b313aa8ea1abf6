#include "viewers/data/mark_store.h"

#include <lz4.h>
#include <stdlib.h>

#include "monitor/trace/event/event.h"

enum { BLOCK_BYTES = 4096 * sizeof(struct mark), PACKED_MAX = LZ4_COMPRESSBOUND(BLOCK_BYTES) };

struct mark_block {
	uint64_t offset;
	int length;
	int64_t first, last; /* of the times that its marks touch */
};

static int write_block(struct mark_store *store)
{
	struct mark_block *block = BUFFER_PUSH(&store->blocks, struct mark_block);
	*block = (struct mark_block){spill_size(&store->packed), .first = TIME_MAX};
	BUFFER_EACH (&store->latest, struct mark, mark) {
		block->first = LESSER(block->first, LESSER(mark->start, mark->end));
		block->last = GREATER(block->last, GREATER(mark->start, mark->end));
	}
	char *room = must_alloc(buffer_room(&store->packed.tail, PACKED_MAX));
	block->length = LZ4_compress_default(store->latest.data, room, BLOCK_BYTES, PACKED_MAX);
	store->packed.tail.length += (size_t)block->length;
	store->latest.length = 0;
	return spill_trim(&store->packed, 0);
}

int mark_store_add(struct mark_store *store, const struct mark *mark)
{
	*BUFFER_PUSH(&store->latest, struct mark) = *mark;
	return store->latest.length < BLOCK_BYTES ? 0 : write_block(store);
}

static int read_block(const struct mark_store *store, const struct mark_block *block, struct buffer *marks)
{
	char *packed = allocate((size_t)block->length, 1);
	int result = interrupted() ? -1 : spill_read(&store->packed, packed, (size_t)block->length, block->offset);
	marks->length = 0;
	char *room = must_alloc(buffer_room(marks, BLOCK_BYTES));
	marks->length = BLOCK_BYTES;
	if (result == 0 && LZ4_decompress_safe(packed, room, block->length, BLOCK_BYTES) != BLOCK_BYTES)
		result = fault("a temporary file under TMPDIR is damaged");
	free(packed);
	return result;
}

static bool visit_touching(const struct buffer *marks, int64_t from, int64_t until,
			   bool (*visit)(const struct mark *, void *), void *context)
{
	BUFFER_EACH (marks, const struct mark, mark)
		if (LESSER(mark->start, mark->end) <= until && GREATER(mark->start, mark->end) >= from &&
		    !visit(mark, context))
			return false;
	return true;
}

int mark_store_search(const struct mark_store *store, int64_t from, int64_t until,
		      bool (*visit)(const struct mark *, void *), void *context)
{
	struct buffer marks = {0};
	bool wanted = true;
	int result = 0;
	BUFFER_EACH (&store->blocks, const struct mark_block, block)
		if (wanted && block->first <= until && block->last >= from)
			wanted = (result = read_block(store, block, &marks)) == 0 &&
				 visit_touching(&marks, from, until, visit, context);
	if (wanted)
		visit_touching(&store->latest, from, until, visit, context);
	buffer_free(&marks);
	return result;
}

void mark_store_free(struct mark_store *store)
{
	spill_free(&store->packed);
	buffer_free(&store->latest);
	buffer_free(&store->blocks);
}
