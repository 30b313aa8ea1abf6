#include "monitor/trace/format/bits.h"

/* A change is coded as a signed is, plus one: as many zeros as that has bits below its leading one, a one, and those.
 */
#define CODE(change) ((change) < 0 ? -2 * (change) : 2 * (change) + 1)
#define ZEROS(change) (31 - __builtin_clz(CODE(change)))
#define HEAD(change) \
	{ \
		((CODE(change) ^ 1 << ZEROS(change)) * 2 + 1) << ZEROS(change), 2 * ZEROS(change) + 1 \
	}
#define HEADS_4(from) HEAD(from), HEAD((from) + 1), HEAD((from) + 2), HEAD((from) + 3)
#define HEADS_16(from) HEADS_4(from), HEADS_4((from) + 4), HEADS_4((from) + 8), HEADS_4((from) + 12)
#define HEADS_64(from) HEADS_16(from), HEADS_16((from) + 16), HEADS_16((from) + 32), HEADS_16((from) + 48)

const struct bits_head bits_heads[2 * BITS_CHANGE_MAX] = {HEADS_64(-BITS_CHANGE_MAX), HEADS_64(0)};

#define CHANGE(code) ((code) % 2 ? (code) / 2 : -((code) / 2))
#define SHORT_HEAD_WITH(byte, zeros) \
	{ \
		CHANGE(((byte) >> ((zeros) + 1)) % (1 << (zeros)) + (1 << (zeros))), \
			(zeros) > 3 ? UINT8_MAX : 2 * (zeros) + 1 \
	}
#define SHORT_HEAD(byte) SHORT_HEAD_WITH(byte, __builtin_ctz((byte) | 16))
#define SHORT_4(from) SHORT_HEAD(from), SHORT_HEAD((from) + 1), SHORT_HEAD((from) + 2), SHORT_HEAD((from) + 3)
#define SHORT_16(from) SHORT_4(from), SHORT_4((from) + 4), SHORT_4((from) + 8), SHORT_4((from) + 12)
#define SHORT_64(from) SHORT_16(from), SHORT_16((from) + 16), SHORT_16((from) + 32), SHORT_16((from) + 48)

const struct bits_short_head bits_short_heads[256] = {SHORT_64(0), SHORT_64(64), SHORT_64(128), SHORT_64(192)};

uint64_t bits_get_number(struct bits_in *in, uint8_t *width_before)
{
	uint64_t bits = bits_peek(in, in->at);
	unsigned zeros = (unsigned)__builtin_ctzll(bits | 1 << 8), head_count = 2 * zeros + 1;
	int code = (int)low_bits(bits >> (zeros + 1), zeros) + (1 << zeros);
	unsigned rest = (unsigned)(*width_before + CHANGE(code) - 1);
	uint64_t body_at = in->at + head_count;
	if (rest >= BITS_WIDTH_MAX || body_at + rest > in->end)
		return UINT64_MAX;
	*width_before = (uint8_t)(rest + 1);
	in->at = body_at + rest;
	return low_bits(low_bits(bits_peek(in, body_at), 32) | bits_peek(in, body_at + 32) << 32, rest) | 1ULL << rest;
}
