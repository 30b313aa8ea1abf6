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
	BITS_SLACK = 32, /* bytes that one number may touch */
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

static inline void bits_put(struct bits_out *out, uint64_t bits, unsigned count)
{
	uint64_t all = out->last | bits << out->last_count, stored = htole64(all);
	unsigned total = out->last_count + count;
	char *to = out->bytes.data + out->bytes.length;
	out->bytes.length += total / 8;
	out->last = all >> (total & ~7u);
	out->last_count = total % 8;
	memcpy(to, &stored, sizeof stored);
}

/* The bits that tell each change of width, from -BITS_CHANGE_MAX on. */
extern const struct bits_head {
	uint16_t bits, count;
} bits_heads[2 * BITS_CHANGE_MAX];

/* `value` is from 1 to 2^BITS_WIDTH_MAX - 1. The bytes must have room for BITS_SLACK more. */
static inline __attribute__((always_inline)) void bits_put_number(struct bits_out *out, uint64_t value,
								  uint8_t *width_before)
{
	size_t rest = (unsigned)__builtin_clzll(value) ^ 63;
	const struct bits_head *head = &bits_heads[BITS_CHANGE_MAX + 1 + rest - *width_before];
	unsigned head_count = head->count, count = head_count + (unsigned)rest;
	uint64_t body = value ^ 1ULL << rest;
	*width_before = (uint8_t)(rest + 1);
	if (__builtin_expect(count <= BITS_AT_ONCE, 1)) {
		bits_put(out, head->bits | body << head_count, count);
		return;
	}
	bits_put(out, head->bits | low_bits(body, 32) << head_count, head_count + 32);
	bits_put(out, body >> 32, (unsigned)rest - 32);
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
