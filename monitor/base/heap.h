/* A priority queue of moments, in a buffer: the earliest first and, among equals, the one with the lowest rank. */
#pragma once

#include <assert.h>
#include <stdint.h>

#include "monitor/base/buffer.h"

struct heap_item {
	int64_t time; /* above INT64_MIN */
	uint64_t rank;
};

/* Without a branch, as no processor can guess which of many threads is next. */
static inline bool heap_before(struct heap_item a, struct heap_item b)
{
	return a.time - (a.rank < b.rank) < b.time;
}

/* An empty heap gives an item that comes after all others. */
static inline struct heap_item heap_first(const struct buffer *heap)
{
	return heap->length ? *BUFFER_ITEMS(heap, struct heap_item) : (struct heap_item){INT64_MAX, INT64_MAX};
}

/* Likewise the first but one. */
static inline struct heap_item heap_second(const struct buffer *heap)
{
	const struct heap_item *items = BUFFER_ITEMS(heap, struct heap_item);
	size_t count = BUFFER_COUNT(heap, struct heap_item);
	if (count < 2)
		return (struct heap_item){INT64_MAX, INT64_MAX};
	return items[1 + (count > 2 && heap_before(items[2], items[1]))];
}

static inline void heap_push(struct buffer *heap, struct heap_item item)
{
	size_t at = BUFFER_COUNT(heap, struct heap_item);
	must_alloc(buffer_room(heap, sizeof item));
	heap->length += sizeof item;
	struct heap_item *items = BUFFER_ITEMS(heap, struct heap_item);
	for (; at && heap_before(item, items[(at - 1) / 2]); at = (at - 1) / 2)
		items[at] = items[(at - 1) / 2];
	items[at] = item;
}

/* As a pop and a push, in one pass. */
static inline void heap_replace_first(struct buffer *heap, struct heap_item item)
{
	struct heap_item *items = BUFFER_ITEMS(heap, struct heap_item);
	size_t count = BUFFER_COUNT(heap, struct heap_item), at = 0;
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap_before(items[child + 1], items[child]);
		if (!heap_before(items[child], item))
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

static inline struct heap_item heap_pop(struct buffer *heap)
{
	assert(heap->length);
	struct heap_item first = heap_first(heap);
	heap->length -= sizeof first;
	heap_replace_first(heap, BUFFER_ITEMS(heap, struct heap_item)[BUFFER_COUNT(heap, struct heap_item)]);
	return first;
}
