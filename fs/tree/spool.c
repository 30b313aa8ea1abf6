#include "fs/tree/spool.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/base/spill.h"

enum { BLOCK_BYTES = 64 << 10, HELD_MAX = 256 << 10 };

struct spool {
	uint64_t size;	    /* of the packed blocks */
	struct buffer ends; /* of uint64_t: where each packed block ends */
	struct spill packed;
	struct buffer block; /* the one being filled */
};

static int pack_block(struct spool *spool)
{
	spool->size += spool->block.length;
	spill_pack(&spool->packed, &spool->block);
	*BUFFER_PUSH(&spool->ends, uint64_t) = spill_size(&spool->packed);
	return spill_trim(&spool->packed, HELD_MAX);
}

struct spool *spool_new(void)
{
	return allocate(1, sizeof(struct spool));
}

int spool_add(void *context, const char *bytes, size_t length)
{
	struct spool *spool = context;
	for (size_t step; length; bytes += step, length -= step) {
		step = LESSER(length, BLOCK_BYTES - spool->block.length);
		memcpy(must_alloc(buffer_room(&spool->block, step)), bytes, step);
		spool->block.length += step;
		if (spool->block.length == BLOCK_BYTES && pack_block(spool) < 0)
			return -1;
	}
	return 0;
}

static int take(void *spool, const char *bytes, size_t length)
{
	return spool_add(spool, bytes, length) < 0 || interrupted() ? -1 : 0;
}

/* Leaves the packed bytes in one place, and holds no more memory than they need. */
static int settle(struct spool *spool)
{
	if ((spool->block.length && pack_block(spool) < 0) ||
	    (spool->packed.has_file && spill_trim(&spool->packed, 0) < 0))
		return -1;
	buffer_free(&spool->block);
	struct buffer *tail = &spool->packed.tail;
	tail->data = must_alloc(realloc(tail->data, tail->capacity = tail->length + 1));
	return 0;
}

struct spool *spool_make(int (*write)(const void *, struct sink *), const void *context)
{
	struct spool *spool = spool_new();
	struct sink sink = {.drain = take, .context = spool};
	int written = write(context, &sink);
	if (sink_close(&sink) == 0 && written == 0 && settle(spool) == 0)
		return spool;
	spool_free(spool);
	return NULL;
}

uint64_t spool_size(const struct spool *spool)
{
	return spool->size + spool->block.length;
}

struct footprint spool_footprint(const struct spool *spool)
{
	return (struct footprint){.memory = spool->packed.tail.capacity + spool->ends.capacity,
				  .files = spool->packed.has_file,
				  .disk = spool->packed.written};
}

static int unpack_block(const struct spool *spool, uint64_t number, char to[BLOCK_BYTES])
{
	const uint64_t *ends = BUFFER_ITEMS(&spool->ends, uint64_t);
	if (number == BUFFER_COUNT(&spool->ends, uint64_t)) {
		memcpy(to, spool->block.data, spool->block.length);
		return 0;
	}
	size_t length = LESSER(BLOCK_BYTES, spool->size - number * BLOCK_BYTES);
	return spill_unpack(&spool->packed, to, length, number ? ends[number - 1] : 0, ends[number]);
}

int spool_read(const struct spool *spool, char *to, size_t length, uint64_t offset)
{
	char block[BLOCK_BYTES];
	for (size_t step; length; to += step, offset += step, length -= step) {
		size_t skip = offset % BLOCK_BYTES;
		step = LESSER(length, BLOCK_BYTES - skip);
		if (unpack_block(spool, offset / BLOCK_BYTES, step == BLOCK_BYTES ? to : block) < 0)
			return -1;
		if (step < BLOCK_BYTES)
			memcpy(to, block + skip, step);
	}
	return 0;
}

void spool_free(void *memory)
{
	struct spool *spool = memory;
	buffer_free(&spool->ends);
	spill_free(&spool->packed);
	buffer_free(&spool->block);
	free(spool);
}
