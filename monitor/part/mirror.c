#include "monitor/part/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/checksum.h"
#include "monitor/base/io.h"
#include "monitor/base/word.h"
#include "monitor/part/part.h"
#include "monitor/part/stream.h"

#define DRAFT "draft"

enum { BLOCK_BYTES = 16 << 10, OVERLAP_BYTES = 4 << 10, CAPTURE_TRIES = 4, ID_DIGITS = 16 };

/* How a `struct live` and a `struct recent` both begin. */
struct mapped_head {
	uint64_t before, count;
};

struct mapped_kind {
	const char *ending;
	size_t head_bytes, item_bytes, items;
};

static const struct mapped_kind mapped_kinds[] = {
	{".live", offsetof(struct live, lines), sizeof(struct line), LIVE_LINES},
	{".recent", offsetof(struct recent, bytes), 1, RECENT_BYTES},
};

struct mirrored_file {
	const char *name;
	int from, to;
	uint64_t size;
};

static const struct mapped_kind *mapped_kind_of(const char *name)
{
	for (size_t i = 0; i < COUNT(mapped_kinds); i++)
		if (ends_with(name, mapped_kinds[i].ending))
			return &mapped_kinds[i];
	return NULL;
}

static bool write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
	return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_fully(fd, bytes, length);
}

static int open_in_copy(const struct mirroring *mirroring, const char *name, int flags)
{
	return openat(mirroring->copy, name, flags | O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* Gives the bytes in use, which are then in `room`; or 0. */
static size_t capture(int fd, const struct mapped_kind *kind, char *room)
{
	for (int tries = 0; tries < CAPTURE_TRIES; tries++) {
		struct mapped_head head, again;
		if (!read_fully(fd, room, kind->head_bytes, 0))
			return 0;
		memcpy(&head, room, sizeof head);
		size_t length = LESSER(head.count, kind->items) * kind->item_bytes;
		if (read_fully(fd, room + kind->head_bytes, length, kind->head_bytes) &&
		    read_fully(fd, &again, sizeof again, 0) && again.before == head.before)
			return kind->head_bytes + length;
	}
	return 0;
}

/* In the order in which the process itself stores: the file is emptied, then filled, and then says how full it is. */
static bool update_mapped(const struct mirrored_file *file, const struct mapped_kind *kind, const char *bytes)
{
	char old[BLOCK_BYTES];
	struct mapped_head head, stored;
	memcpy(&head, bytes, sizeof head);
	bool is_same_turn = read_fully(file->to, &stored, sizeof stored, 0) && stored.before == head.before;
	bool written = is_same_turn || write_at(file->to, &(struct mapped_head){head.before, 0}, sizeof head, 0);
	for (size_t at = kind->head_bytes; written && at < file->size; at += BLOCK_BYTES) {
		size_t length = LESSER(file->size - at, BLOCK_BYTES);
		if (!is_same_turn || !read_fully(file->to, old, length, at) || memcmp(old, bytes + at, length) != 0)
			written = write_at(file->to, bytes + at, length, at);
	}
	return written && write_at(file->to, bytes, kind->head_bytes, 0);
}

static bool copy_from(const struct mirroring *mirroring, const struct mirrored_file *file, int to, uint64_t offset)
{
	for (size_t length; (length = LESSER(file->size - offset, sizeof(struct live))); offset += length)
		if (!mirroring->goes_on(mirroring) || !read_fully(file->from, mirroring->room, length, offset) ||
		    !write_at(to, mirroring->room, length, offset))
			return false;
	return true;
}

static bool ends_alike(const struct mirrored_file *file, uint64_t end)
{
	char own[OVERLAP_BYTES], copied[OVERLAP_BYTES];
	size_t length = LESSER(end, OVERLAP_BYTES);
	return end <= file->size && read_fully(file->from, own, length, end - length) &&
	       read_fully(file->to, copied, length, end - length) && memcmp(own, copied, length) == 0;
}

/* A file grows at its end, unless its process has written it anew to save room. */
static bool update_growing(const struct mirroring *mirroring, const struct mirrored_file *file)
{
	off_t end = lseek(file->to, 0, SEEK_END);
	if (end >= 0 && ends_alike(file, (uint64_t)end))
		return copy_from(mirroring, file, file->to, (uint64_t)end);
	int draft = open_in_copy(mirroring, DRAFT, O_TRUNC);
	bool written = draft >= 0 && copy_from(mirroring, file, draft, 0);
	return draft >= 0 && close(draft) == 0 && written &&
	       renameat(mirroring->copy, DRAFT, mirroring->copy, file->name) == 0;
}

/* Also finds the file's size. */
static uint64_t signature_of(const struct mirroring *mirroring, struct mirrored_file *file)
{
	const struct mapped_kind *kind = mapped_kind_of(file->name);
	struct stat status;
	if (kind) {
		file->size = capture(file->from, kind, mirroring->room);
		return checksum(mirroring->room, file->size);
	}
	if (fstat(file->from, &status) < 0)
		return 0;
	file->size = (uint64_t)status.st_size;
	return checksum((uint64_t[]){file->size, status.st_ino, (uint64_t)status.st_mtim.tv_nsec},
			3 * sizeof(uint64_t));
}

static bool mirror_file(const struct mirroring *mirroring, const char *name)
{
	struct mirrored_file file = {name, openat(dirfd(mirroring->parts), name, O_RDONLY | O_CLOEXEC), -1, 0};
	if (file.from < 0)
		return errno == ENOENT;
	const struct mapped_kind *kind = mapped_kind_of(name);
	uint64_t key = checksum(name, strlen(name)), signature = key ^ signature_of(mirroring, &file);
	uint64_t *known = &mirroring->signatures[key % mirroring->signature_count];
	bool is_current = *known == signature || !file.size;
	if (!is_current && (file.to = open_in_copy(mirroring, name, 0)) >= 0) {
		is_current = kind ? update_mapped(&file, kind, mirroring->room) : update_growing(mirroring, &file);
		is_current &= close(file.to) == 0;
		*known = is_current ? signature : 0;
	}
	close(file.from);
	return is_current;
}

static bool is_of_part(const char *name)
{
	return strspn(name, "0123456789abcdef") == ID_DIGITS || strcmp(name, RUN_NOTES) == 0;
}

/* Sets `has_gaps` if some chunks have been replaced by their totals. */
static bool mirror_each(const struct mirroring *mirroring, bool mapped, bool *has_gaps)
{
	rewinddir(mirroring->parts);
	for (struct dirent *entry; (entry = readdir(mirroring->parts));) {
		if (!is_of_part(entry->d_name) || mapped != (mapped_kind_of(entry->d_name) != NULL))
			continue;
		*has_gaps |= strchr(entry->d_name, '-') != NULL;
		if (!mirroring->goes_on(mirroring) || !mirror_file(mirroring, entry->d_name))
			return false;
	}
	return true;
}

static bool has_gone(const struct mirroring *mirroring, const char *name)
{
	return ends_with(name, ".chunks") && faccessat(dirfd(mirroring->parts), name, F_OK, 0) < 0 && errno == ENOENT;
}

/* A file that has gone since the last pass may be covered by a gap that is not yet copied. So one more comes first. */
static bool drop_replaced(const struct mirroring *mirroring)
{
	struct buffer names = {0};
	int fd = openat(mirroring->copy, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (has_gone(mirroring, entry->d_name))
			buffer_add(&names, entry->d_name, strlen(entry->d_name) + 1);
	if (listing)
		closedir(listing);
	else if (fd >= 0)
		close(fd);
	bool is_current = mirror_each(mirroring, false, &(bool){0});
	for (size_t at = 0; is_current && at < names.length; at += strlen(names.data + at) + 1)
		unlinkat(mirroring->copy, names.data + at, 0);
	buffer_free(&names);
	return is_current;
}

/* The mapped files come after the bulk of what precedes them, and before whatever was flushed or noted meanwhile. */
bool mirror_parts(struct mirroring *mirroring)
{
	bool has_gaps = false;
	mirroring->room = malloc(sizeof(struct live));
	bool is_current = mirroring->room && mirror_each(mirroring, false, &has_gaps) &&
			  mirror_each(mirroring, true, &has_gaps) &&
			  (has_gaps ? drop_replaced(mirroring) : mirror_each(mirroring, false, &has_gaps));
	free(mirroring->room);
	return is_current;
}
