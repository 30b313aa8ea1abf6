#include "filters/text/align.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/base/spill.h"

enum {
	HELD_BYTES_MAX = 4 << 20,
	BLOCK_BYTES = 1 << 16,
	WIDTH_MAX = 64, /* a longer cell pushes its own row aside, and not the whole table */
	GAP = 2,
};

struct padding {
	size_t width;
	bool right;
};

struct aligner {
	struct spill cells; /* each ended by a newline */
	size_t column, column_count;
	struct padding columns[];
};

struct aligner *aligner_open(size_t columns)
{
	struct aligner *aligner = allocate(1, sizeof *aligner + columns * sizeof(struct padding));
	aligner->column_count = columns;
	return aligner;
}

static size_t characters(const char *text, size_t length)
{
	size_t count = 0;
	for (size_t i = 0; i < length; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

void aligner_add(struct aligner *aligner, const char *cell, size_t length, bool number)
{
	struct padding *column = &aligner->columns[aligner->column];
	size_t width = characters(cell, length);
	if (width <= WIDTH_MAX)
		column->width = GREATER(column->width, width);
	/* The first column stays left, so that `grep ^NAME` finds a row. */
	column->right |= number && aligner->column > 0;
	aligner->column = (aligner->column + 1) % aligner->column_count;
	*(char *)mempcpy(must_alloc(buffer_room(&aligner->cells.tail, length + 1)), cell, length) = '\n';
	aligner->cells.tail.length += length + 1;
	spill_trim(&aligner->cells, HELD_BYTES_MAX);
}

static void put_cell(struct aligner *aligner, const char *cell, size_t length, struct sink *sink)
{
	const struct padding *column = &aligner->columns[aligner->column];
	size_t spare = column->width - LESSER(characters(cell, length), column->width);
	bool last = ++aligner->column == aligner->column_count;
	size_t before = column->right ? spare : 0, after = last ? 0 : spare - before + GAP;
	char *to = memset(sink_room(sink, before + length + after + 1), ' ', before + length + after);
	memcpy(to + before, cell, length);
	to += before + length + after;
	if (last) {
		*to++ = '\n';
		aligner->column = 0;
	}
	sink_advance(sink, to);
}

/* Returns the bytes of the whole cells among them. */
static size_t put_cells(struct aligner *aligner, const char *cells, size_t length, struct sink *sink)
{
	size_t done = 0;
	for (const char *end; done < length && (end = memchr(cells + done, '\n', length - done));) {
		put_cell(aligner, cells + done, (size_t)(end - cells) - done, sink);
		done = (size_t)(end + 1 - cells);
	}
	return done;
}

int aligner_close(struct aligner *aligner, struct sink *sink)
{
	struct buffer block = {0};
	int result = 0;
	aligner->column = 0;
	for (uint64_t done = 0, length; done < spill_size(&aligner->cells); done += length) {
		length = LESSER(spill_size(&aligner->cells) - done, (uint64_t)BLOCK_BYTES);
		if ((result = spill_read(&aligner->cells, must_alloc(buffer_room(&block, length)), length, done)) < 0)
			break;
		size_t used = put_cells(aligner, block.data, block.length += length, sink);
		memmove(block.data, block.data + used, block.length -= used);
	}
	buffer_free(&block);
	spill_free(&aligner->cells);
	free(aligner);
	return result;
}
