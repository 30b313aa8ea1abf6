#include "monitor/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool buffer_grow(struct buffer *buffer, size_t more)
{
	size_t capacity = GREATER(buffer->capacity * 2, buffer->length + more + 16);
	char *data = realloc(buffer->data, capacity);
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
	char *room = length ? buffer_room(buffer, length) : NULL;
	if (!room)
		return;
	memcpy(room, bytes, length);
	buffer->length += length;
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	char *room = length < 0 ? NULL : buffer_room(buffer, (size_t)length + 1);
	if (!room)
		return;
	va_start(arguments, format);
	vsnprintf(room, (size_t)length + 1, format, arguments);
	va_end(arguments);
	buffer->length += (size_t)length;
}

void buffer_sort(struct buffer *buffer, size_t item_size, int (*compare)(const void *, const void *))
{
	if (buffer->length)
		qsort(buffer->data, buffer->length / item_size, item_size, compare);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
