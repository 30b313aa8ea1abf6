/* Tapes give back what was written, in either code, and from any moment. */
#include <stdlib.h>
#include <string.h>

#include "filters/replay/engine/packing.h"
#include "filters/replay/engine/tape.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { RECORDS = 500, STEPS = 6000, TICK = 10 };

START_TEST(all_codes_give_the_same_bytes_and_the_records_back)
{
	static struct record records[RECORDS], kept[RECORDS], back[RECORDS];
	static uint8_t bytes[2][RECORDS * PACKED_MAX + PACKED_SLACK];
	static struct packed_header headers[2][RECORDS];
	const struct tape_code *const *codes = packing_codes();
	uint64_t seed = 1;
	size_t count = 0, lengths[2];
	for (size_t i = 0; i < RECORDS; i++) {
		uint64_t words[RECORD_WORDS];
		for (size_t k = 0; k < RECORD_WORDS; k++)
			words[k] = i % 2 ? (uint64_t)random_wide(&seed, 64) : i / 100;
		memcpy(&records[i], words, sizeof words);
		if ((records[i].type = (uint8_t)random_below(&seed, RECORD_TYPES)) != RECORD_VOID)
			kept[count++] = records[i];
	}
	for (int i = 0; codes[i]; i++) {
		size_t packed = RECORDS, own = i > 0;
		lengths[own] = (size_t)(codes[i]->pack(bytes[own], headers[own], records, &packed) - bytes[own]);
		ck_assert_uint_eq(packed, count);
		codes[i]->unpack(memset(back, 0, sizeof back), bytes[own], headers[own], count);
		ck_assert_mem_eq(back, kept, count * sizeof *back);
		ck_assert_uint_eq(lengths[0], lengths[own]);
		ck_assert_mem_eq(bytes[0], bytes[own], lengths[0]);
		ck_assert_mem_eq(headers[0], headers[own], count * sizeof **headers);
	}
}
END_TEST

/* Some steps are longer than several pages. */
static int64_t edges_of(int64_t step)
{
	return step % 97 ? step % 3 : 100;
}

/* The first step's one edge stays blank to the end. */
static struct tapes *write_steps(const struct partition *partition)
{
	struct tapes *tapes = tapes_open(partition);
	struct blank *late = NULL;
	for (int64_t step = 1; step <= STEPS; step++) {
		tape_add(tapes, 0, &(struct record){RECORD_POINT, .time = step * TICK, .since = (step - 1) * TICK});
		late = late ?: tape_reserve(tapes, 0);
		for (int64_t i = 0; step > 1 && i < edges_of(step); i++)
			tape_add(tapes, 0, &(struct record){RECORD_SOURCE, .given = step});
	}
	tape_end(tapes, 0);
	*tape_fill(tapes, late) = (struct record){RECORD_SOURCE, .given = 1};
	ck_assert_int_eq(tapes_finish(tapes), 0);
	return tapes;
}

START_TEST(a_cursor_starts_soon_after_any_moment_with_whole_steps)
{
	struct trace wide = {.track_count = 1 << 16}; /* so that pages are as short as can be */
	struct tapes *tapes = write_steps(&(struct partition){&group_of_one, &wide, .count = 1});
	for (int64_t wanted = 1; wanted <= STEPS; wanted += 37) {
		struct cursor cursor = cursor_before(tapes, 0, wanted * TICK - 1);
		struct step step;
		ck_assert(cursor_next(&cursor, &step));
		int64_t number = step.point->time / TICK;
		ck_assert(number >= wanted && number < wanted + STEPS / 10);
		bool whole = true;
		do
			whole &= step.point->time == number * TICK && step.end - step.point - 1 == edges_of(number);
		while (--number && cursor_next(&cursor, &step));
		ck_assert(whole && !number && !cursor_next(&cursor, &step));
		ck_assert_int_eq(cursor_close(&cursor), 0);
	}
	tapes_close(tapes);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, all_codes_give_the_same_bytes_and_the_records_back);
	tcase_add_test(tests, a_cursor_starts_soon_after_any_moment_with_whole_steps);
}
