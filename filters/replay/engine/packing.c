/* Whole words or vectors are stored and loaded, so that no branch depends on the data. */
#include "filters/replay/engine/packing.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

enum { PAIRS = RECORD_WORDS / 2, HEADER_BYTES = 1 + PAIRS };

static uint8_t *pack_words(uint8_t *out, const struct record *record, uint64_t before[RECORD_WORDS])
{
	uint8_t *header = out;
	uint32_t lengths = 0;
	out += HEADER_BYTES;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		uint64_t word;
		memcpy(&word, (const char *)record + i * sizeof word, sizeof word);
		uint64_t changed = word ^ before[i], stored = htole64(changed);
		unsigned length = (71 - (unsigned)__builtin_clzll(changed | 1)) / 8 - !changed;
		before[i] = word;
		memcpy(out, &stored, sizeof stored);
		out += length;
		lengths |= length << 4 * i;
	}
	header[0] = record->type;
	memcpy(header + 1, &lengths, sizeof lengths);
	return out;
}

static uint8_t *pack_plainly(uint8_t *out, const struct record *records, size_t *count)
{
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	for (const struct record *record = records, *end = records + *count; record < end; record++)
		if (record->type == RECORD_VOID)
			--*count;
		else
			out = pack_words(out, record, before[record->type]);
	return out;
}

static const uint8_t *unpack_words(const uint8_t *in, struct record *record, uint64_t words[RECORD_WORDS])
{
	static const uint64_t masks[16] = {
		0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
	uint32_t lengths;
	memcpy(&lengths, in + 1, sizeof lengths);
	in += HEADER_BYTES;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		uint64_t stored;
		unsigned length = lengths >> 4 * i & 15;
		memcpy(&stored, in, sizeof stored);
		uint64_t word = words[i] ^= le64toh(stored) & masks[length];
		memcpy((char *)record + i * sizeof word, &word, sizeof word);
		in += length;
	}
	return in;
}

static void unpack_plainly(struct record *records, const uint8_t *in, size_t count)
{
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	for (size_t i = 0; i < count; i++)
		in = unpack_words(in, &records[i], before[in[0] % RECORD_TYPES]);
}

const struct tape_code packing_plain = {pack_plainly, unpack_plainly};

#ifdef __x86_64__

#include <tmmintrin.h>

/* A vector is a pair of words. By their two lengths: the shuffles that close and reopen the gap, and the sum. */
static union shuffle {
	__m128i vector;
	uint8_t sources[16];
} squeezes[256], spreads[256];
static uint8_t pair_bytes[256];
static uint8_t word_bytes[256]; /* by a mask of the word's bytes that are 0 */

static void fill_tables(void)
{
	enum { ZERO = 0x80 };
	for (unsigned code = 0; code < 256; code++) {
		unsigned lengths[] = {code & 15, code >> 4};
		for (uint8_t byte = 0; byte < 16; byte++) {
			bool kept = byte % 8 < lengths[byte / 8];
			spreads[code].sources[byte] = kept ? pair_bytes[code] : ZERO;
			if (kept)
				squeezes[code].sources[pair_bytes[code]++] = byte;
		}
		word_bytes[code] = code == 255 ? 0 : (uint8_t)(32 - __builtin_clz(255 - code));
	}
}

__attribute__((target("ssse3"))) static uint8_t *pack_pairs(uint8_t *out, const struct record *records, size_t *count)
{
	__m128i before[RECORD_TYPES][PAIRS] = {0};
	for (const struct record *record = records, *end = records + *count; record < end; record++) {
		uint8_t *header = out, type = record->type;
		if (type == RECORD_VOID) {
			--*count;
			continue;
		}
		header[0] = type;
		out += HEADER_BYTES;
#pragma GCC unroll 4
		for (int i = 0; i < PAIRS; i++) {
			__m128i pair = _mm_loadu_si128((const __m128i *)record + i), changed = pair ^ before[type][i];
			unsigned zeros = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(changed, _mm_setzero_si128()));
			size_t code = word_bytes[zeros & 255] + (size_t)16 * word_bytes[zeros >> 8];
			before[type][i] = pair;
			header[1 + i] = (uint8_t)code;
			_mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(changed, squeezes[code].vector));
			out += pair_bytes[code];
		}
	}
	return out;
}

__attribute__((target("ssse3"))) static void unpack_pairs(struct record *records, const uint8_t *in, size_t count)
{
	__m128i before[RECORD_TYPES][PAIRS] = {0};
	for (struct record *record = records; record < records + count; record++) {
		const uint8_t *header = in;
		__m128i *pairs = before[header[0]];
		in += HEADER_BYTES;
#pragma GCC unroll 4
		for (int i = 0; i < PAIRS; i++) {
			size_t code = header[1 + i];
			pairs[i] ^= _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)in), spreads[code].vector);
			_mm_storeu_si128((__m128i *)record + i, pairs[i]);
			in += pair_bytes[code];
		}
	}
}

const struct tape_code *packing_quickest(void)
{
	static const struct tape_code by_pairs = {pack_pairs, unpack_pairs};
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_tables);
	return __builtin_cpu_supports("ssse3") ? &by_pairs : &packing_plain;
}

#else

const struct tape_code *packing_quickest(void)
{
	return &packing_plain;
}

#endif
