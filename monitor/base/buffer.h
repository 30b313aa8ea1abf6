/* Growing memory: bytes, or an array of one type. Zeroed is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "monitor/base/fault.h"

struct buffer {
	char *data;
	size_t length, capacity;
	bool failed; /* some growth found no memory; stays set, so one check after many additions is enough */
};

bool buffer_grow(struct buffer *, size_t more);

/* Room for `more` bytes at the end, not yet counted in the length. NULL without memory. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
	if (buffer->capacity - buffer->length <= more && !buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->length;
}

/* Adds zeroed bytes and returns them. NULL without memory. */
static inline void *buffer_extend(struct buffer *buffer, size_t length)
{
	char *room = buffer_room(buffer, length);
	if (!room)
		return NULL;
	buffer->length += length;
	return memset(room, 0, length);
}

/* The room for so many bytes, if what follows them must be aligned. */
static inline size_t padded(size_t length)
{
	return (length + 7) & ~(size_t)7;
}

void buffer_add(struct buffer *, const void *bytes, size_t length);

/* Appends text. A NUL follows it, outside the length. */
void buffer_print(struct buffer *, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Through must_alloc(), and with the byte that follows its length. */
static inline struct buffer buffer_copy(const struct buffer *buffer)
{
	struct buffer copy = {.length = buffer->length, .failed = buffer->failed};
	copy.capacity = LESSER(buffer->capacity, buffer->length + 1);
	copy.data = copy.capacity ? duplicate(buffer->data, copy.capacity) : NULL;
	return copy;
}

void buffer_free(struct buffer *);

/* For buffers that come and go: one that is done with leaves its room as the spare, and a new one takes that. */
static inline void buffer_leave(struct buffer *buffer, struct buffer *spare)
{
	if (spare->data)
		buffer_free(spare);
	*spare = (struct buffer){buffer->data, .capacity = buffer->capacity};
	*buffer = (struct buffer){0};
}

static inline void buffer_inherit(struct buffer *buffer, struct buffer *spare)
{
	if (buffer->data)
		return;
	*buffer = *spare;
	*spare = (struct buffer){0};
}

/* As an array. BUFFER_PUSH gives a new zeroed item through must_alloc(), and may move the others. */
#define BUFFER_PUSH(buffer, type) ((type *)must_alloc(buffer_extend(buffer, sizeof(type))))
#define BUFFER_COUNT(buffer, type) ((buffer)->length / sizeof(type))
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_EACH(buffer, type, item) \
	for (typeof(type) *item = BUFFER_ITEMS(buffer, type); \
	     item && (const char *)item < (buffer)->data + (buffer)->length; item++)
#define BUFFER_SORT(buffer, type, compare) buffer_sort(buffer, sizeof(type), compare)

void buffer_sort(struct buffer *, size_t item_size, int (*compare)(const void *, const void *));
