#include "viewers/data/mark_store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/temporary.h"
#include "monitor/trace/writer.h"

enum { BLOCK_MARKS = 4096 };

static int write_block(struct mark_store *mark_store)
{
	size_t count = BUFFER_COUNT(&mark_store->blocks, struct chunk);
	if (!count && (mark_store->fd = scratch_file()) < 0)
		return -1;
	struct chunk *block = BUFFER_PUSH(&mark_store->blocks, struct chunk);
	*block = (struct chunk){.type = CHUNK_NOTE, .first = TIME_MAX, .offset = count ? chunk_end(block - 1) : 0};
	BUFFER_EACH (&mark_store->latest, struct mark, mark) {
		block->first = LESSER(block->first, LESSER(mark->start, mark->end));
		block->reach = GREATER(block->reach, GREATER(mark->start, mark->end));
	}
	struct buffer packed = {0};
	bool written = chunk_pack(&packed, block, mark_store->latest.data, mark_store->latest.length) &&
		       write_fully(mark_store->fd, packed.data, packed.length);
	int result = written ? 0 : fault("cannot write a scratch file under TMPDIR: %s", strerror(errno));
	buffer_free(&packed);
	mark_store->latest.length = 0;
	return result;
}

int mark_store_add(struct mark_store *mark_store, const struct mark *mark)
{
	*BUFFER_PUSH(&mark_store->latest, struct mark) = *mark;
	return BUFFER_COUNT(&mark_store->latest, struct mark) < BLOCK_MARKS ? 0 : write_block(mark_store);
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

int mark_store_search(const struct mark_store *mark_store, int64_t from, int64_t until,
		      bool (*visit)(const struct mark *, void *), void *context)
{
	struct buffer marks = {0};
	bool wanted = true;
	int result = 0;
	BUFFER_EACH (&mark_store->blocks, const struct chunk, block) {
		if (block->first > until || block->reach < from)
			continue;
		if (interrupted())
			result = -1;
		else if (!chunk_read(mark_store->fd, block, &marks))
			result = fault("cannot read back a scratch file under TMPDIR");
		wanted = result == 0 && visit_touching(&marks, from, until, visit, context);
		if (!wanted)
			break;
	}
	if (wanted)
		visit_touching(&mark_store->latest, from, until, visit, context);
	buffer_free(&marks);
	return result;
}

void mark_store_free(struct mark_store *mark_store)
{
	if (mark_store->blocks.length)
		close(mark_store->fd);
	buffer_free(&mark_store->latest);
	buffer_free(&mark_store->blocks);
}
