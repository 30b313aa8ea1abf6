/* Numbers for bytes that must be quick rather than few. One takes two bytes, four or ten, as its lowest bits say, so
 * the usual one takes no loop. The caller sees to the room. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "monitor/base/buffer.h"

enum { QUICK_SHORT_MAX = (1 << 15) - 1, QUICK_MIDDLE_MAX = (1 << 30) - 1, QUICK_BYTES_MAX = 2 + 8 };
enum { QUICK_MIDDLE = 1, QUICK_LONG = 3 };

/* Of at most eight bytes. */
ALWAYS_INLINE void quick_put_fixed(char **out, uint64_t number, size_t length)
{
	number = htole64(number);
	memcpy(*out, &number, length);
	*out += length;
}

ALWAYS_INLINE uint64_t quick_get_fixed(const char **in, size_t length)
{
	uint64_t number = 0;
	memcpy(&number, *in, length);
	*in += length;
	return le64toh(number);
}

ALWAYS_INLINE void quick_put(char **out, uint64_t number)
{
	if (LIKELY(number <= QUICK_SHORT_MAX)) {
		quick_put_fixed(out, number << 1, 2);
	} else if (number <= QUICK_MIDDLE_MAX) {
		quick_put_fixed(out, number << 2 | QUICK_MIDDLE, 4);
	} else {
		quick_put_fixed(out, QUICK_LONG, 2);
		quick_put_fixed(out, number, 8);
	}
}

/* A long one is cut to the mask. */
ALWAYS_INLINE uint64_t quick_get_within(const char **in, uint64_t mask)
{
	uint64_t first = quick_get_fixed(in, 2);
	if (LIKELY(!(first & 1)))
		return first >> 1;
	return (first & QUICK_LONG) == QUICK_MIDDLE ? (first | quick_get_fixed(in, 2) << 16) >> 2
						    : quick_get_fixed(in, 8) & mask;
}

ALWAYS_INLINE uint64_t quick_get(const char **in)
{
	return quick_get_within(in, UINT64_MAX);
}

/* As quick_put, with the sign as the highest bit: that needs no step to undo. */
ALWAYS_INLINE void quick_put_difference(char **out, uint64_t value, uint64_t before)
{
	int64_t difference = (int64_t)(value - before);
	if (LIKELY(difference >= INT16_MIN / 2 && difference <= INT16_MAX / 2)) {
		quick_put_fixed(out, (uint64_t)difference << 1, 2);
	} else if (difference >= INT32_MIN / 4 && difference <= INT32_MAX / 4) {
		quick_put_fixed(out, (uint64_t)difference << 2 | QUICK_MIDDLE, 4);
	} else {
		quick_put_fixed(out, QUICK_LONG, 2);
		quick_put_fixed(out, (uint64_t)difference, 8);
	}
}

ALWAYS_INLINE uint64_t quick_get_difference(const char **in, uint64_t before)
{
	uint64_t first = quick_get_fixed(in, 2);
	if (LIKELY(!(first & 1)))
		return before + (uint64_t)((int16_t)first >> 1);
	if ((first & QUICK_LONG) == QUICK_MIDDLE)
		return before + (uint64_t)((int32_t)(first | quick_get_fixed(in, 2) << 16) >> 2);
	return before + quick_get_fixed(in, 8);
}
