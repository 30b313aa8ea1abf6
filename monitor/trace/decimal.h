/* Numbers as text, without printf or the locale. Writers return the end, add no NUL, and need DECIMAL_ROOM bytes. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "monitor/trace/event.h"
#include "monitor/trace/fault.h"

enum { DECIMAL_ROOM = 32 };

extern const uint64_t powers_of_ten[20];

static inline unsigned digits_length(uint64_t value)
{
	unsigned guess = (unsigned)(64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 4096 is log10(2) */
	return guess + ((value | 1) >= powers_of_ten[guess]);
}

static inline uint64_t magnitude(int64_t value)
{
	return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static inline unsigned integer_length(int64_t value)
{
	if ((uint64_t)value < 10)
		return 1;
	return (value < 0) + digits_length(magnitude(value));
}

static inline unsigned seconds_length(int64_t nanoseconds)
{
	if ((uint64_t)nanoseconds < 10 * SECOND)
		return 11;
	return (nanoseconds < 0) + GREATER(digits_length(magnitude(nanoseconds)), 10u) + 1;
}

/* The eight digits of a value below 10^8, a byte each, the first lowest. Each step halves all groups at once. */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
	return (tens | (twos - 10 * tens) << 8) + 0x3030303030303030;
}

/* The last `count` digits, from 1 to 8. */
static inline char *digits_put(char *to, uint32_t value, unsigned count)
{
	uint64_t digits = htole64(eight_digits(value) >> 8 * (8 - count));
	memcpy(to, &digits, 8);
	return to + count;
}

char *long_integer_put(char *to, int64_t value);

static inline char *integer_put(char *to, int64_t value)
{
	if ((uint64_t)value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	if ((uint64_t)value < 100000000)
		return digits_put(to, (uint32_t)value, digits_length((uint64_t)value));
	return long_integer_put(to, value);
}

/* Nine decimals. */
static inline char *seconds_put(char *to, int64_t nanoseconds)
{
	*to = '-';
	uint64_t size = magnitude(nanoseconds);
	uint32_t fraction = (uint32_t)(size % SECOND);
	to = integer_put(to + (nanoseconds < 0), (int64_t)(size / SECOND));
	to[0] = '.';
	to[1] = (char)('0' + fraction / 100000000);
	return digits_put(to + 2, fraction % 100000000, 8);
}

/* Sums stop at the ends of the range, so that no trace can make one wrap around. */
static inline int64_t capped_sum(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}
