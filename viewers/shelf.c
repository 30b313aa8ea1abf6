#include "viewers/shelf.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "monitor/trace/writer.h"

enum { BLOCK_MARKS = 4096 };

static int write_block(struct shelf *shelf)
{
	size_t count = BUFFER_COUNT(&shelf->blocks, struct chunk);
	if (!count && (shelf->fd = scratch_file()) < 0)
		return -1;
	struct chunk *block = BUFFER_PUSH(&shelf->blocks, struct chunk);
	*block = (struct chunk){.type = CHUNK_NOTE, .first = TIME_MAX, .offset = count ? chunk_end(block - 1) : 0};
	BUFFER_EACH (&shelf->latest, struct mark, mark) {
		block->first = LESSER(block->first, LESSER(mark->start, mark->end));
		block->reach = GREATER(block->reach, GREATER(mark->start, mark->end));
	}
	struct buffer packed = {0};
	bool written = chunk_pack(&packed, block, shelf->latest.data, shelf->latest.length) &&
		       write_fully(shelf->fd, packed.data, packed.length);
	int result = written ? 0 : fault("cannot write a scratch file under TMPDIR: %s", strerror(errno));
	buffer_free(&packed);
	shelf->latest.length = 0;
	return result;
}

int shelf_add(struct shelf *shelf, const struct mark *mark)
{
	*BUFFER_PUSH(&shelf->latest, struct mark) = *mark;
	return BUFFER_COUNT(&shelf->latest, struct mark) < BLOCK_MARKS ? 0 : write_block(shelf);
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

int shelf_search(const struct shelf *shelf, int64_t from, int64_t until, bool (*visit)(const struct mark *, void *),
		 void *context)
{
	struct buffer marks = {0};
	bool wanted = true;
	int result = 0;
	BUFFER_EACH (&shelf->blocks, const struct chunk, block) {
		if (block->first > until || block->reach < from)
			continue;
		if (interrupted())
			result = -1;
		else if (!chunk_read(shelf->fd, block, &marks))
			result = fault("cannot read back a scratch file under TMPDIR");
		wanted = result == 0 && visit_touching(&marks, from, until, visit, context);
		if (!wanted)
			break;
	}
	if (wanted)
		visit_touching(&shelf->latest, from, until, visit, context);
	buffer_free(&marks);
	return result;
}

void shelf_free(struct shelf *shelf)
{
	if (shelf->blocks.length)
		close(shelf->fd);
	buffer_free(&shelf->latest);
	buffer_free(&shelf->blocks);
}
