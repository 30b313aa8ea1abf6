/* Numbers as text, without printf or the locale. Writers return the end, add no NUL, and need DECIMAL_ROOM bytes. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "monitor/base/fault.h"

#define SECOND 1000000000LL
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

/* "000" to "999", each with a spare byte so that one move copies it. */
extern const char digit_triples[1000][4];

static inline char *triple_put(char *to, uint32_t value)
{
	memcpy(to, digit_triples[value], sizeof digit_triples[0]);
	return to + 3;
}

/* For a value below 1000, without leading zeros. */
static inline char *small_integer_put(char *to, uint32_t value)
{
	unsigned zeros = (value < 10) + (value < 100);
	memcpy(to, (const char *)digit_triples + value * sizeof digit_triples[0] + zeros, sizeof digit_triples[0]);
	return to + 3 - zeros;
}

char *long_integer_put(char *to, int64_t value);

static inline char *integer_put(char *to, int64_t value)
{
	if ((uint64_t)value < 1000)
		return small_integer_put(to, (uint32_t)value);
	if ((uint64_t)value < 1000000)
		return triple_put(small_integer_put(to, (uint32_t)value / 1000), (uint32_t)value % 1000);
	return long_integer_put(to, value);
}

static inline char *nine_digits_put(char *to, uint32_t value)
{
	uint32_t thousands = value / 1000;
	return triple_put(triple_put(triple_put(to, thousands / 1000), thousands % 1000), value % 1000);
}

/* With leading zeros. The value must fit in `count` digits, at most nine. */
static inline char *digits_put(char *to, uint32_t value, unsigned count)
{
	nine_digits_put(to, value * (uint32_t)powers_of_ten[9 - count]);
	return to + count;
}

/* Nine decimals. */
ALWAYS_INLINE char *seconds_put(char *to, int64_t nanoseconds)
{
	*to = '-';
	uint64_t size = magnitude(nanoseconds);
	to = integer_put(to + (nanoseconds < 0), (int64_t)(size / SECOND));
	*to = '.';
	return nine_digits_put(to + 1, (uint32_t)(size % SECOND));
}

/* Sums stop at the ends of the range, so that no trace can make one wrap around. */
static inline int64_t capped_sum(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

/* `time` * part / whole, rounded down, without overflow. */
static inline int64_t time_share(int64_t time, int64_t part, int64_t whole)
{
	int64_t product;
	if (__builtin_mul_overflow(time, part, &product))
		return (int64_t)((__int128)time * part / whole);
	return product / whole;
}
