#include "fs/tree/spool.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/temporary.h"
#include "monitor/trace/writer.h"

enum { BLOCK_BYTES = 64 << 10, PACKED_MAX = LZ4_COMPRESSBOUND(BLOCK_BYTES), HELD_MAX = 256 << 10 };

struct spool {
	uint64_t size;
	struct buffer ends; /* of uint64_t: where each packed block ends */
	int fd;		    /* has the first `spilled` packed bytes */
	uint64_t spilled;
	struct buffer packed; /* has the rest */
	struct buffer block;  /* the one being filled */
};

static int spill(struct spool *spool)
{
	if (spool->fd < 0 && (spool->fd = scratch_file()) < 0)
		return -1;
	if (!write_fully(spool->fd, spool->packed.data, spool->packed.length))
		return fault("cannot write a temporary file: %m; set TMPDIR to a folder with room");
	spool->spilled += spool->packed.length;
	spool->packed.length = 0;
	return 0;
}

static int pack_block(struct spool *spool)
{
	char *room = must_alloc(buffer_room(&spool->packed, PACKED_MAX));
	spool->packed.length += LZ4_compress_default(spool->block.data, room, (int)spool->block.length, PACKED_MAX);
	*BUFFER_PUSH(&spool->ends, uint64_t) = spool->spilled + spool->packed.length;
	spool->size += spool->block.length;
	spool->block.length = 0;
	return spool->packed.length > HELD_MAX ? spill(spool) : 0;
}

static int take(void *context, const char *bytes, size_t length)
{
	struct spool *spool = context;
	for (size_t step; length; bytes += step, length -= step) {
		step = LESSER(length, BLOCK_BYTES - spool->block.length);
		memcpy(must_alloc(buffer_room(&spool->block, step)), bytes, step);
		spool->block.length += step;
		if (spool->block.length == BLOCK_BYTES && pack_block(spool) < 0)
			return -1;
	}
	return interrupted() ? -1 : 0;
}

/* Leaves the packed bytes in one place, and holds no more memory than they need. */
static int settle(struct spool *spool)
{
	if ((spool->block.length && pack_block(spool) < 0) || (spool->fd >= 0 && spill(spool) < 0))
		return -1;
	buffer_free(&spool->block);
	spool->packed.capacity = spool->packed.length + 1;
	spool->packed.data = must_alloc(realloc(spool->packed.data, spool->packed.capacity));
	return 0;
}

struct spool *spool_make(int (*write)(const void *, struct sink *), const void *context)
{
	struct spool *spool = allocate(1, sizeof *spool);
	spool->fd = -1;
	struct sink sink = {.drain = take, .context = spool};
	int written = write(context, &sink);
	if (sink_close(&sink) == 0 && written == 0 && settle(spool) == 0)
		return spool;
	spool_free(spool);
	return NULL;
}

uint64_t spool_size(const struct spool *spool)
{
	return spool->size;
}

struct footprint spool_footprint(const struct spool *spool)
{
	return (struct footprint){.memory = spool->packed.capacity + spool->ends.capacity,
				  .files = spool->fd >= 0,
				  .disk = spool->spilled};
}

static int unpack_block(const struct spool *spool, uint64_t number, char to[BLOCK_BYTES])
{
	const uint64_t *ends = BUFFER_ITEMS(&spool->ends, uint64_t);
	uint64_t start = number ? ends[number - 1] : 0;
	int length = (int)(ends[number] - start);
	char stored[PACKED_MAX];
	if (spool->fd >= 0 && !read_fully(spool->fd, stored, length, start))
		return fault("cannot read a temporary file back: %m");
	int unpacked =
		LZ4_decompress_safe(spool->fd >= 0 ? stored : spool->packed.data + start, to, length, BLOCK_BYTES);
	if (unpacked != (int)LESSER(BLOCK_BYTES, spool->size - number * BLOCK_BYTES))
		return fault("a temporary file under TMPDIR is damaged");
	return 0;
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

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	if (spool->fd >= 0)
		close(spool->fd);
	buffer_free(&spool->ends);
	buffer_free(&spool->packed);
	buffer_free(&spool->block);
	free(spool);
}
