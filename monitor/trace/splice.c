#include "monitor/trace/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "monitor/base/temporary.h"
#include "monitor/base/varint.h"
#include "monitor/trace/index.h"

enum { BYTES_A_WRITE = 1 << 22, ENTRIES_MAX = 8192 };

static int unreadable(void)
{
	return fault_as(FAULT_SYSTEM, "cannot read back a piece of a trace");
}

static int list_chunks(struct trace_piece *piece, uint64_t file_bytes)
{
	struct trace file = {.fd = piece->fd, .file_bytes = file_bytes};
	bool sound = index_load(&file) == INDEX_SOUND;
	piece->chunks = file.chunks;
	return sound ? 0 : unreadable();
}

int piece_make(struct trace_piece *piece, int (*fill)(struct writer *, void *), void *context)
{
	*piece = (struct trace_piece){.fd = scratch_file()};
	if (!(piece->owns_fd = piece->fd >= 0))
		return -1;
	struct writer *writer = writer_on(piece->fd, "a temporary trace under TMPDIR");
	if (writer && fill(writer, context) < 0)
		writer_abandon(writer);
	else if (writer && writer_finish(writer) == 0)
		return list_chunks(piece, (uint64_t)lseek(piece->fd, 0, SEEK_CUR));
	return -1;
}

int piece_of(struct trace_piece *piece, const struct trace *trace)
{
	*piece = (struct trace_piece){.fd = trace->fd};
	return list_chunks(piece, trace->file_bytes);
}

void piece_close(struct trace_piece *piece)
{
	if (piece->owns_fd)
		close(piece->fd);
	buffer_free(&piece->chunks);
	piece->owns_fd = false;
}

void piece_trim(struct trace_piece *piece, bool keeps_attachments, bool keeps_facts)
{
	struct chunk *chunks = BUFFER_ITEMS(&piece->chunks, struct chunk);
	size_t count = BUFFER_COUNT(&piece->chunks, struct chunk), kept = 0;
	for (size_t i = 0; i < count; i++)
		if (chunks[i].type != CHUNK_ATTACHMENT || (i + 1 == count ? keeps_facts : keeps_attachments))
			chunks[kept++] = chunks[i];
	piece->chunks.length = kept * sizeof *chunks;
}

int writer_add_piece(struct writer *writer, const struct trace_piece *piece)
{
	struct buffer stored = {0};
	int result = 0;
	BUFFER_EACH (&piece->chunks, struct chunk, chunk) {
		if (interrupted())
			result = -1;
		else
			result = chunk_fetch(piece->fd, chunk, &stored) ? writer_add_chunk(writer, chunk, &stored)
									: unreadable();
		if (result < 0)
			break;
	}
	buffer_free(&stored);
	return result;
}

/* What is left of a piece lies together. */
uint64_t piece_bytes(const struct trace_piece *piece)
{
	const struct chunk *chunks = BUFFER_ITEMS(&piece->chunks, struct chunk);
	size_t count = BUFFER_COUNT(&piece->chunks, struct chunk);
	return count ? chunk_end(&chunks[count - 1]) - chunks->offset : 0;
}

int piece_write(const struct trace_piece *piece, int fd, const char *name, uint64_t offset)
{
	struct buffer room = {0};
	int result = 0;
	for (uint64_t done = 0, bytes = piece_bytes(piece); done < bytes && result == 0; done += BYTES_A_WRITE) {
		size_t length = LESSER(bytes - done, BYTES_A_WRITE);
		uint64_t from = BUFFER_ITEMS(&piece->chunks, struct chunk)->offset + done;
		result = read_fully(piece->fd, must_alloc(buffer_room(&room, length)), length, from)
				 ? shared_write(fd, name, room.data, length, offset + done)
				 : unreadable();
	}
	buffer_free(&room);
	return result;
}

/* A chunk of the index lists one node's, or one attachment, wherever the pieces end. */
static bool listed_together(const struct chunk *a, const struct chunk *b)
{
	return a->node == b->node && a->type != CHUNK_ATTACHMENT && b->type != CHUNK_ATTACHMENT;
}

void piece_index(const struct trace_piece *piece, uint64_t offset, struct buffer *index)
{
	const struct chunk *chunks = BUFFER_ITEMS(&piece->chunks, struct chunk);
	struct buffer entries = {0};
	for (size_t i = 0, count = BUFFER_COUNT(&piece->chunks, struct chunk); i < count; i++) {
		uint8_t *entry = must_alloc(buffer_extend(&entries, INDEX_ENTRY_BYTES));
		fixed_put(entry, offset + (chunks[i].offset - chunks->offset), 8);
		chunk_header_put(entry + 8, &chunks[i]);
		if (i + 1 < count && listed_together(&chunks[i], &chunks[i + 1]) &&
		    entries.length < (size_t)ENTRIES_MAX * INDEX_ENTRY_BYTES)
			continue;
		if (!chunk_pack(index, &(struct chunk){.type = CHUNK_INDEX}, entries.data, entries.length))
			out_of_memory();
		entries.length = 0;
	}
	buffer_free(&entries);
}

/* Without the lock, an NFS client may write whole pages, and so undo a neighbour's bytes. Parallel file systems need
 * none, and some have none. */
int shared_write(int fd, const char *name, const void *bytes, size_t length, uint64_t offset)
{
	if (!length)
		return 0;
	struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = (off_t)length};
	while (fcntl(fd, F_SETLKW, &lock) < 0 && errno == EINTR)
		;
	bool written = lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_fully(fd, bytes, length);
	int result = written ? 0 : fault("cannot write %s: %m", name);
	lock.l_type = F_UNLCK;
	fcntl(fd, F_SETLK, &lock);
	return result;
}
