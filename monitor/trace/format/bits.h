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
	BITS_SMALL_MAX = 1 << 15, /* with the longest head, of 13 bits, it takes half of BITS_AT_ONCE */
	BITS_PIECES_MAX = 2,	  /* of one number */
	BITS_SLACK = 32,	  /* bytes that one number may touch */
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

/* A number's width, and the bits below its leading one. */
struct bits_number {
	struct bits_piece head, body;
};

ALWAYS_INLINE struct bits_number bits_of_number(uint64_t value, uint8_t *width_before)
{
	size_t rest = (unsigned)__builtin_clzll(value) ^ 63;
	const struct bits_head *head = &bits_heads[BITS_CHANGE_MAX] + ((ptrdiff_t)rest + 1 - *width_before);
	*width_before = (uint8_t)(rest + 1);
	return (struct bits_number){{head->bits, head->count}, {value ^ 1ULL << rest, rest}};
}

ALWAYS_INLINE struct bits_piece bits_join(struct bits_piece first, struct bits_piece second)
{
	return (struct bits_piece){first.bits | second.bits << first.count, first.count + second.count};
}

/* For a number from 1 to BITS_SMALL_MAX. Two such pieces can be joined. */
ALWAYS_INLINE struct bits_piece bits_of_small(uint64_t value, uint8_t *width_before)
{
	struct bits_number number = bits_of_number(value, width_before);
	return bits_join(number.head, number.body);
}

/* Adds a number from 1 to 2^BITS_WIDTH_MAX - 1 to a list of pieces, and gives its new end. */
ALWAYS_INLINE struct bits_piece *bits_list_number(struct bits_piece *end, uint64_t value, uint8_t *width_before)
{
	struct bits_number number = bits_of_number(value, width_before);
	if (LIKELY(number.head.count + number.body.count <= BITS_AT_ONCE)) {
		*end = bits_join(number.head, number.body);
		return end + 1;
	}
	end[0] = bits_join(number.head, (struct bits_piece){low_bits(number.body.bits, 32), 32});
	end[1] = (struct bits_piece){number.body.bits >> 32, number.body.count - 32};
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

/* UINT64_MAX if the bits are no number, or run out. */
uint64_t bits_get_number(struct bits_in *, uint8_t *width_before);

/* What a byte that begins with a whole head says. Without one its `count` is more than BITS_AT_ONCE. */
extern const struct bits_short_head {
	int8_t change;
	uint8_t count;
} bits_short_heads[256];

/* The next bits, from which several short numbers can be taken with one look into memory. */
struct bits_window {
	uint64_t bits, used;
};

ALWAYS_INLINE struct bits_window bits_window_at(const struct bits_in *in)
{
	return (struct bits_window){bits_peek(in, in->at), 0};
}

/* The number and its width count only if bits_pass then agrees. */
ALWAYS_INLINE uint64_t bits_take_number(struct bits_window *window, uint8_t *width_before)
{
	struct bits_short_head head = bits_short_heads[window->bits & 255];
	uint32_t rest = (uint32_t)(*width_before - 1 + head.change);
	uint64_t body = window->bits >> head.count % 64, one = 1ULL << rest % 64;
	window->bits = body >> rest % 64;
	window->used += (uint64_t)rest + head.count;
	*width_before = (uint8_t)(rest + 1);
	return (body & (one - 1)) | one;
}

/* Moves past what was taken. False, and it stays, unless that lay within the window and before the end. */
ALWAYS_INLINE bool bits_pass(struct bits_in *in, struct bits_window window)
{
	uint64_t at = in->at + window.used;
	if (UNLIKELY(window.used > BITS_AT_ONCE || at > in->end))
		return false;
	in->at = at;
	return true;
}
