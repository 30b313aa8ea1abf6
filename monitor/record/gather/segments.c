#include "monitor/record/gather/segments.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

enum { TRIES = 8, DESCRIPTORS_MAX = 256 };

/* Parts are read side by side, and a process may have as few as 1,024 descriptors. */
static pthread_mutex_t descriptors_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t descriptors_freed = PTHREAD_COND_INITIALIZER;
static ptrdiff_t all_descriptors;
static __thread ptrdiff_t own_descriptors;

/* A thread that has some never waits. */
static void count_descriptors(ptrdiff_t more)
{
	pthread_mutex_lock(&descriptors_lock);
	while (more > 1 && !own_descriptors && all_descriptors && all_descriptors + more > DESCRIPTORS_MAX)
		pthread_cond_wait(&descriptors_freed, &descriptors_lock);
	all_descriptors += more;
	own_descriptors += more;
	pthread_cond_broadcast(&descriptors_freed);
	pthread_mutex_unlock(&descriptors_lock);
}

/* A chunk that the end of the file cuts short was being written, and its lines are still in the live file. */
bool segment_next_chunk(struct open_segment *segment, struct chunk *chunk)
{
	chunk->offset = chunk->rows ? chunk_end(chunk) : chunk->offset;
	if (segment->fd < 0 || !chunk_read_header(segment->fd, chunk) || chunk->type != CHUNK_LINES || !chunk->rows)
		return false;
	if (chunk_end(chunk) > segment->size)
		segment->size = (uint64_t)lseek(segment->fd, 0, SEEK_END);
	return chunk_end(chunk) <= segment->size;
}

static uint64_t end_of(struct open_segment *segment)
{
	uint64_t end = segment->name.end ?: segment->ordinal;
	for (struct chunk chunk = {.offset = segment->offset};
	     !segment->name.end && segment_next_chunk(segment, &chunk);)
		end += chunk.rows;
	return end;
}

static int by_lines(const void *left, const void *right)
{
	const struct segment_name *a = left, *b = right;
	return ORDER(a->first, b->first) ?: ORDER(b->end, a->end);
}

/* False if some file has gone since it was listed. */
static bool open_listed(const struct part *part, int thread, const struct line_mark *from, struct buffer *names,
			struct buffer *segments)
{
	uint64_t next = from->segment;
	bool all = true;
	ptrdiff_t most = (ptrdiff_t)BUFFER_COUNT(names, struct segment_name);
	count_descriptors(most);
	BUFFER_SORT(names, struct segment_name, by_lines);
	BUFFER_EACH (names, struct segment_name, name) {
		if (name->first != next)
			continue;
		struct open_segment segment = {*name, .fd = part_open(part, thread, segment_suffix(*name).text)};
		segment.offset = next == from->segment ? from->offset : 0;
		segment.ordinal = GREATER(next, from->ordinal);
		all &= segment.fd >= 0;
		if (segment.fd >= 0 && (!name->end || gap_read_head(segment.fd, &segment.head))) {
			*BUFFER_PUSH(segments, struct open_segment) = segment;
			next = name - BUFFER_ITEMS(names, struct segment_name) + 1 < most ? end_of(&segment) : next;
		} else if (segment.fd >= 0) {
			close(segment.fd);
		}
	}
	count_descriptors((ptrdiff_t)BUFFER_COUNT(segments, struct open_segment) - most);
	return all;
}

static void list_anew(const struct part *part, int thread, struct buffer *names)
{
	char prefix[32];
	int length = snprintf(prefix, sizeof prefix, "%016" PRIx64 ".%d.", part->key, thread);
	struct segment_name name;
	DIR *listing = opendir(part->folder);
	names->length = 0;
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (starts_with(entry->d_name, prefix) && segment_parse(entry->d_name + length, &name))
			*BUFFER_PUSH(names, struct segment_name) = name;
	if (listing)
		closedir(listing);
}

/* The folder may hold the parts of all the nodes of a killed job, and must not be listed for each of them. */
static bool may_still_write(const struct part *part)
{
	char notes[PATH_MAX];
	snprintf(notes, sizeof notes, "%s/%016" PRIx64 ".notes", part->folder, part->key);
	return !part->ended && (part->presence != PRESENCE_GONE || presence_of(AT_FDCWD, notes) != PRESENCE_GONE);
}

void segments_open(const struct part *part, int thread, const struct line_mark *from, struct buffer *segments)
{
	struct buffer names = {0};
	BUFFER_EACH (&part->segments, struct listed_segment, listed)
		if (listed->thread == thread)
			*BUFFER_PUSH(&names, struct segment_name) = listed->name;
	if (!names.length) /* it may have come since */
		BUFFER_PUSH(&names, struct segment_name);
	bool may_change = BUFFER_COUNT(&names, struct segment_name) > 1;
	if (may_change && may_still_write(part))
		list_anew(part, thread, &names);
	for (int tries = 1; !open_listed(part, thread, from, &names, segments) && may_change && tries < TRIES;
	     tries++) {
		segments_close(segments);
		list_anew(part, thread, &names);
	}
	buffer_free(&names);
}

void segments_close(struct buffer *segments)
{
	BUFFER_EACH (segments, struct open_segment, segment)
		close(segment->fd);
	count_descriptors(-(ptrdiff_t)BUFFER_COUNT(segments, struct open_segment));
	buffer_free(segments);
}
