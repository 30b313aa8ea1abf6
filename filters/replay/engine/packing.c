/* Whole words or vectors are stored and loaded, so that no branch depends on the data. */
#include "filters/replay/engine/packing.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

enum { PAIRS = RECORD_WORDS / 2, SORTS = 16 };

/* Records differ least from those of the same type and use; and the exits of calls from exits. */
static inline uint8_t sort_of(const struct record *record)
{
	return (uint8_t)((record->type + 4u * (record->flags & POINT_IN_CALL) + 6u * record->use) % SORTS);
}

static uint8_t *pack_words(uint8_t *out, struct packed_header *header, const struct record *record,
			   uint64_t before[RECORD_WORDS])
{
	uint32_t lengths = 0;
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
	header->sort = sort_of(record);
	memcpy(header->lengths, &lengths, sizeof lengths);
	return out;
}

static uint8_t *pack_plainly(uint8_t *out, struct packed_header *header, const struct record *records, size_t *count)
{
	uint64_t before[SORTS][RECORD_WORDS] = {0};
	for (const struct record *record = records, *end = records + *count; record < end; record++)
		if (record->type == RECORD_VOID)
			--*count;
		else
			out = pack_words(out, header++, record, before[sort_of(record)]);
	return out;
}

static const uint8_t *unpack_words(const uint8_t *in, const struct packed_header *header, struct record *record,
				   uint64_t words[RECORD_WORDS])
{
	static const uint64_t masks[16] = {
		0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
	uint32_t lengths;
	memcpy(&lengths, header->lengths, sizeof lengths);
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

static void unpack_plainly(struct record *records, const uint8_t *in, const struct packed_header *header, size_t count)
{
	uint64_t before[SORTS][RECORD_WORDS] = {0};
	for (size_t i = 0; i < count; i++)
		in = unpack_words(in, &header[i], &records[i], before[header[i].sort % SORTS]);
}

static const struct tape_code by_words = {pack_plainly, unpack_plainly};

#ifdef __x86_64__

#include <immintrin.h>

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

__attribute__((target("ssse3"))) static uint8_t *pack_pairs(uint8_t *out, struct packed_header *header,
							    const struct record *records, size_t *count)
{
	__m128i before[SORTS][PAIRS] = {0};
	for (const struct record *record = records, *end = records + *count; record < end; record++) {
		uint8_t sort = sort_of(record);
		if (record->type == RECORD_VOID) {
			--*count;
			continue;
		}
#pragma GCC unroll 4
		for (int i = 0; i < PAIRS; i++) {
			__m128i pair = _mm_loadu_si128((const __m128i *)record + i), changed = pair ^ before[sort][i];
			unsigned zeros = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(changed, _mm_setzero_si128()));
			size_t code = word_bytes[zeros & 255] + (size_t)16 * word_bytes[zeros >> 8];
			before[sort][i] = pair;
			header->lengths[i] = (uint8_t)code;
			_mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(changed, squeezes[code].vector));
			out += pair_bytes[code];
		}
		header++->sort = sort;
	}
	return out;
}

__attribute__((target("ssse3"))) static void unpack_pairs(struct record *records, const uint8_t *in,
							  const struct packed_header *header, size_t count)
{
	__m128i before[SORTS][PAIRS] = {0};
	for (struct record *record = records; record < records + count; record++, header++) {
		__m128i *pairs = before[header->sort];
#pragma GCC unroll 4
		for (int i = 0; i < PAIRS; i++) {
			size_t code = header->lengths[i];
			pairs[i] ^= _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)in), spreads[code].vector);
			_mm_storeu_si128((__m128i *)record + i, pairs[i]);
			in += pair_bytes[code];
		}
	}
}

/* A vector is a whole record. */
#define WHOLE __attribute__((target("avx512f,avx512bw,avx512cd,avx512vbmi,avx512vbmi2,bmi2,popcnt")))

/* The bytes that words of these lengths take: each length goes to all bytes of its word, and is held against their
 * places. */
WHOLE static inline __mmask64 bytes_kept(uint32_t lengths)
{
	const int64_t next = 0x0404040404040404;
	__m512i shifts = _mm512_setr_epi64(0, next, 2 * next, 3 * next, 4 * next, 5 * next, 6 * next, 7 * next);
	__m512i spread = _mm512_multishift_epi64_epi8(shifts, _mm512_set1_epi32((int)lengths)) & _mm512_set1_epi8(15);
	return _mm512_cmpgt_epi8_mask(spread, _mm512_set1_epi64(0x0706050403020100));
}

WHOLE static uint8_t *pack_whole(uint8_t *out, struct packed_header *header, const struct record *records,
				 size_t *count)
{
	__m512i before[SORTS] = {0};
	for (const struct record *record = records, *end = records + *count; record < end; record++) {
		uint8_t sort = sort_of(record);
		if (record->type == RECORD_VOID) {
			--*count;
			continue;
		}
		__m512i whole = _mm512_loadu_si512(record), changed = whole ^ before[sort];
		__m512i sizes = _mm512_srli_epi64(_mm512_set1_epi64(71) - _mm512_lzcnt_epi64(changed), 3);
		uint32_t lengths = (uint32_t)_pext_u64((uint64_t)_mm512_cvtepi64_epi8(sizes)[0], 0x0f0f0f0f0f0f0f0f);
		__mmask64 kept = bytes_kept(lengths);
		before[sort] = whole;
		_mm512_storeu_si512(out, _mm512_maskz_compress_epi8(kept, changed));
		out += __builtin_popcountll(kept);
		memcpy(header->lengths, &lengths, sizeof lengths);
		header++->sort = sort;
	}
	return out;
}

WHOLE static void unpack_whole(struct record *records, const uint8_t *in, const struct packed_header *header,
			       size_t count)
{
	__m512i before[SORTS] = {0};
	for (struct record *record = records; record < records + count; record++, header++) {
		uint32_t lengths;
		memcpy(&lengths, header->lengths, sizeof lengths);
		__mmask64 kept = bytes_kept(lengths);
		_mm512_storeu_si512(record,
				    before[header->sort] ^= _mm512_maskz_expand_epi8(kept, _mm512_loadu_si512(in)));
		in += __builtin_popcountll(kept);
	}
}

/* Each processor with VBMI2 has the rest of WHOLE. */
const struct tape_code *const *packing_codes(void)
{
	static const struct tape_code by_pairs = {pack_pairs, unpack_pairs}, by_records = {pack_whole, unpack_whole};
	static const struct tape_code *const codes[] = {&by_records, &by_pairs, &by_words, NULL};
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_tables);
	return codes + (__builtin_cpu_supports("avx512vbmi2") ? 0 : __builtin_cpu_supports("ssse3") ? 1 : 2);
}

#else

const struct tape_code *const *packing_codes(void)
{
	static const struct tape_code *const codes[] = {&by_words, NULL};
	return codes;
}

#endif
