/* The code for times, which are most of a trace and too noisy for LZ4: a number's width in bits, as a change from the
 * width before it, and then the bits below its leading one. Bits fill bytes from the lowest. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "monitor/base/buffer.h"

enum {
	BITS_AT_ONCE = 56,
	BITS_WIDTH_MAX = 62,
	BITS_CHANGE_MAX = 64,
	BITS_PIECES_MAX = 2, /* of one number */
	BITS_SLACK = 32,     /* bytes that one number may touch */
};

/* Zeroed is empty. `bytes` holds the unfinished last byte too, beyond its length. */
struct bits_out {
	struct buffer bytes;
	uint64_t last;
	unsigned last_count;
};

struct bits_in {
	const uint8_t *bytes; /* BITS_SLACK readable bytes follow the end */
	uint64_t at, end;     /* in bits */
};

static inline uint64_t low_bits(uint64_t value, unsigned count)
{
	return value & ((1ULL << count) - 1);
}

/* At most BITS_AT_ONCE. */
struct bits_piece {
	uint64_t bits, count;
};

/* The bytes must have room for BITS_SLACK more than the pieces fill. */
ALWAYS_INLINE void bits_put(struct bits_out *out, const struct bits_piece *piece, const struct bits_piece *end)
{
	char *at = out->bytes.data + out->bytes.length;
	uint64_t last = out->last, count = out->last_count;
	for (; piece < end; piece++) {
		uint64_t all = last | piece->bits << count, stored = htole64(all), total = count + piece->count;
		memcpy(at, &stored, sizeof stored);
		at += total / 8;
		last = all >> (total & ~7U);
		count = total % 8;
	}
	out->bytes.length = (size_t)(at - out->bytes.data);
	out->last = last;
	out->last_count = (unsigned)count;
}

/* The bits that tell each change of width, from -BITS_CHANGE_MAX on. */
extern const struct bits_head {
	uint16_t bits, count;
} bits_heads[2 * BITS_CHANGE_MAX];

/* Adds a number from 1 to 2^BITS_WIDTH_MAX - 1 to a list of pieces, and gives its new end. */
ALWAYS_INLINE struct bits_piece *bits_list_number(struct bits_piece *end, uint64_t value, uint8_t *width_before)
{
	size_t rest = (size_t)__builtin_clzll(value) ^ 63;
	struct bits_head head = (bits_heads + BITS_CHANGE_MAX + 1)[(ptrdiff_t)rest - *width_before];
	uint64_t body = value ^ 1ULL << rest;
	*width_before = (uint8_t)(rest + 1);
	if (__builtin_expect(head.count + rest <= BITS_AT_ONCE, 1)) {
		*end = (struct bits_piece){head.bits | body << head.count, head.count + rest};
		return end + 1;
	}
	end[0] = (struct bits_piece){head.bits | low_bits(body, 32) << head.count, head.count + 32U};
	end[1] = (struct bits_piece){body >> 32, rest - 32};
	return end + BITS_PIECES_MAX;
}

static inline void bits_put_number(struct bits_out *out, uint64_t value, uint8_t *width_before)
{
	struct bits_piece pieces[BITS_PIECES_MAX];
	bits_put(out, pieces, bits_list_number(pieces, value, width_before));
}

/* Counts the unfinished byte in. */
static inline void bits_finish(struct bits_out *out)
{
	out->bytes.length += out->last_count > 0;
	out->last = out->last_count = 0;
}

/* At least BITS_AT_ONCE of them are good. */
static inline uint64_t bits_peek(const struct bits_in *in, uint64_t at)
{
	uint64_t stored;
	memcpy(&stored, in->bytes + at / 8, sizeof stored);
	return le64toh(stored) >> at % 8;
}

/* What a byte that begins with a whole head says. Without one its `change` is so great that no width can follow. */
extern const struct bits_short_head {
	int8_t change;
	uint8_t count;
} bits_short_heads[256];

uint64_t bits_get_any_number(struct bits_in *, uint8_t *width_before);

/* UINT64_MAX if the bits are no number, or run out. */
static inline uint64_t bits_get_number(struct bits_in *in, uint8_t *width_before)
{
	enum { SHORT_REST_MAX = BITS_AT_ONCE - 7 };
	uint64_t bits = bits_peek(in, in->at);
	struct bits_short_head head = bits_short_heads[bits & 255];
	uint64_t rest = (uint64_t)(*width_before + head.change - 1), end = in->at + head.count + rest;
	if (__builtin_expect(rest > SHORT_REST_MAX || end > in->end, 0))
		return bits_get_any_number(in, width_before);
	in->at = end;
	*width_before = (uint8_t)(rest + 1);
	return low_bits(bits >> head.count, (unsigned)rest) | 1ULL << rest;
}
