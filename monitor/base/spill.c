#include "monitor/base/spill.h"

#include <assert.h>
#include <fcntl.h>
#include <lz4.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/io.h"
#include "monitor/base/temporary.h"
#include "monitor/base/word.h"

enum { SURELY_CACHED = 1 << 30 };

int spill_status(const struct spill *spill)
{
	return spill->failure ? fault_as(FAULT_SYSTEM, "%s", spill->failure->text) : 0;
}

int spill_trim(struct spill *spill, size_t held)
{
	if (spill->tail.length <= held)
		return spill_status(spill);
	if (!spill->failure && !spill->has_file && !(spill->has_file = (spill->fd = scratch_file()) >= 0))
		spill->failure = word_of(fault_text());
	if (!spill->failure && !write_fully(spill->fd, spill->tail.data, spill->tail.length))
		spill->failure = word_format("cannot write a temporary file: %m; set TMPDIR to a folder with room");
	spill->written += spill->tail.length;
	spill->tail.length = 0;
	return spill_status(spill);
}

int spill_read(const struct spill *spill, void *to, size_t length, uint64_t offset)
{
	assert(offset + length <= spill_size(spill));
	size_t stored = offset < spill->written ? LESSER(length, spill->written - offset) : 0;
	if (spill_status(spill) < 0)
		return -1;
	if (stored && !read_fully(spill->fd, to, stored, offset))
		return fault_as(FAULT_SYSTEM, "cannot read back a temporary file under TMPDIR");
	if (stored < length)
		memcpy((char *)to + stored, spill->tail.data + (offset + stored - spill->written), length - stored);
	return 0;
}

void spill_expect(const struct spill *spill, size_t length, uint64_t offset)
{
	if (spill->has_file && spill->written > SURELY_CACHED && length)
		posix_fadvise(spill->fd, (off_t)offset, (off_t)length, POSIX_FADV_WILLNEED);
}

void spill_pack(struct spill *spill, struct buffer *block)
{
	int most = LZ4_compressBound((int)block->length);
	char *room = must_alloc(buffer_room(&spill->tail, (size_t)most));
	spill->tail.length += (size_t)LZ4_compress_default(block->data, room, (int)block->length, most);
	block->length = 0;
}

int spill_unpack(const struct spill *spill, void *to, size_t length, uint64_t start, uint64_t end)
{
	char *packed = must_alloc(malloc(end - start));
	int result = spill_read(spill, packed, end - start, start);
	if (result == 0 && LZ4_decompress_safe(packed, to, (int)(end - start), (int)length) != (int)length)
		result = fault("a temporary file under TMPDIR is damaged");
	free(packed);
	return result;
}

void spill_free(struct spill *spill)
{
	if (spill->has_file)
		close(spill->fd);
	buffer_free(&spill->tail);
	*spill = (struct spill){0};
}
