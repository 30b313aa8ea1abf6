#include "viewers/data/mark_store.h"

#include "monitor/trace/event/event.h"

enum { BLOCK_BYTES = 4096 * sizeof(struct mark) };

struct mark_block {
	uint64_t start, end; /* in the spill */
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
	spill_pack(&store->packed, &store->latest);
	block->end = spill_size(&store->packed);
	return spill_trim(&store->packed, 0);
}

int mark_store_add(struct mark_store *store, const struct mark *mark)
{
	*BUFFER_PUSH(&store->latest, struct mark) = *mark;
	return store->latest.length < BLOCK_BYTES ? 0 : write_block(store);
}

static int read_block(const struct mark_store *store, const struct mark_block *block, struct buffer *marks)
{
	marks->length = 0;
	char *room = must_alloc(buffer_room(marks, BLOCK_BYTES));
	marks->length = BLOCK_BYTES;
	return interrupted() ? -1 : spill_unpack(&store->packed, room, BLOCK_BYTES, block->start, block->end);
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
