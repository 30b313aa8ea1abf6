/* A hash table that only grows. A path is defined before others can find it, so none is used without its record. Two
 * threads may give one path two numbers, which the gatherer unites. */
#include "monitor/guest/stacks/paths.h"

#include "monitor/base/checksum.h"
#include "monitor/guest/core/probe.h"

enum { BUCKETS = 1 << 15, PARENT_OF_CODES = PROCESS_PATHS_MAX };

static struct path_node {
	uint64_t frame;
	uint32_t parent, next;
} nodes[PROCESS_PATHS_MAX];

static uint32_t buckets[BUCKETS], node_count = PATH_CUT + 1;
static bool has_calls[PROCESS_PATHS_MAX];

static uint32_t *bucket_of(uint32_t parent, uint64_t frame)
{
	return &buckets[hash_with((uint64_t)parent << 28, frame) >> 32 & (BUCKETS - 1)];
}

static uint32_t find(uint32_t parent, uint64_t frame)
{
	uint32_t number = __atomic_load_n(bucket_of(parent, frame), __ATOMIC_ACQUIRE);
	while (number && (nodes[number].frame != frame || nodes[number].parent != parent))
		number = nodes[number].next;
	return number;
}

/* 0 if there is none to be had. */
static uint32_t take_number(uint32_t limit)
{
	if (__atomic_load_n(&node_count, __ATOMIC_RELAXED) >= limit)
		return 0;
	uint32_t number = __atomic_fetch_add(&node_count, 1, __ATOMIC_RELAXED);
	return number < PROCESS_PATHS_MAX ? number : 0;
}

static uint32_t publish(uint32_t number, uint32_t parent, uint64_t frame)
{
	nodes[number] = (struct path_node){frame, parent, 0};
	while (!__atomic_compare_exchange_n(bucket_of(parent, frame), &nodes[number].next, number, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return number;
}

uint32_t path_extend(struct path_asker asker, uint32_t parent, uint64_t frame)
{
	uint32_t number = parent == PATH_REFUSED ? PATH_REFUSED : find(parent, frame);
	if (number)
		return number;
	number = take_number(asker.limit);
	if (!number || !STREAM_PUT(asker.stream, RECORD_PATH, number, parent, frame_image(frame), frame_offset(frame)))
		return PATH_REFUSED;
	return publish(number, parent, frame);
}

uint32_t path_extend_all(struct path_asker asker, uint32_t parent, const uint64_t *frames, int count)
{
	while (count--)
		parent = path_extend(asker, parent, frames[count]);
	return parent;
}

int path_frames(uint32_t path, uint64_t *frames, int most)
{
	int count = 0;
	for (; path > PATH_CUT && count < most; path = nodes[path].parent)
		frames[count++] = nodes[path].frame;
	return count;
}

void path_mark_calls(struct stream *stream, uint32_t path)
{
	if (!__atomic_load_n(&has_calls[path], __ATOMIC_RELAXED))
		__atomic_store_n(&has_calls[path], STREAM_PUT(stream, RECORD_CALLS, path), __ATOMIC_RELAXED);
}

uint32_t path_code(struct stream *stream, const char *text, size_t length)
{
	uint64_t hash = checksum(text, length);
	uint32_t number = find(PARENT_OF_CODES, hash);
	if (number)
		return number;
	number = take_number(PROCESS_PATHS_MAX);
	if (!number || !stream_put(stream, RECORD_CODE, (const uint64_t[RECORD_FIELDS]){number, length}, text))
		return PATH_REFUSED;
	return publish(number, PARENT_OF_CODES, hash);
}

void paths_forget(void)
{
	if (node_count == PATH_CUT + 1)
		return;
	memset(buckets, 0, sizeof buckets);
	memset(has_calls, 0, LESSER(node_count, PROCESS_PATHS_MAX));
	node_count = PATH_CUT + 1;
}
