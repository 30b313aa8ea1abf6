/* The format's numbers: little-endian fixed widths, LEB128, and zigzag for signs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "monitor/base/buffer.h"

enum { VARINT_MAX = 10 };

/* Bytes being read. Reading past the end gives zeros and sets `overrun`. */
struct input {
	const uint8_t *at, *end;
	bool overrun;
};

/* The buffer must have room for VARINT_MAX bytes. */
static inline void varint_put_in_room(struct buffer *buffer, uint64_t value)
{
	char *data = buffer->data;
	size_t length = buffer->length;
	for (; UNLIKELY(value >= 0x80); value >>= 7)
		data[length++] = (char)(value | 0x80);
	data[length] = (char)value;
	buffer->length = length + 1;
}

static inline void varint_put(struct buffer *buffer, uint64_t value)
{
	if (buffer_room(buffer, VARINT_MAX))
		varint_put_in_room(buffer, value);
}

static inline uint64_t varint_get(struct input *in)
{
	if (LIKELY(in->at < in->end && *in->at < 0x80))
		return *in->at++;
	uint64_t value = 0;
	for (unsigned shift = 0; in->at < in->end && shift < 64; shift += 7) {
		uint8_t byte = *in->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->overrun = true;
	return 0;
}

/* Splits off the next `length` bytes. */
static inline struct input input_take(struct input *in, uint64_t length)
{
	if (length > (uint64_t)(in->end - in->at)) {
		in->overrun = true;
		length = 0;
	}
	in->at += length;
	return (struct input){.at = in->at - length, .end = in->at};
}

/* Differences wrap around, so any two values have one. */
static inline uint64_t difference_code(int64_t value, int64_t before)
{
	uint64_t difference = (uint64_t)value - (uint64_t)before;
	return difference << 1 ^ (0 - (difference >> 63));
}

static inline int64_t difference_apply(uint64_t code, int64_t before)
{
	return (int64_t)((uint64_t)before + (code >> 1 ^ (0 - (code & 1))));
}

static inline void fixed_put(uint8_t *to, uint64_t value, size_t width)
{
	for (size_t i = 0; i < width; i++)
		to[i] = (uint8_t)(value >> 8 * i);
}

static inline uint64_t fixed_get(const uint8_t *from, size_t width)
{
	uint64_t value = 0;
	for (size_t i = 0; i < width; i++)
		value |= (uint64_t)from[i] << 8 * i;
	return value;
}
