/* Tapes give back what was written, and from any moment. */
#include <stdlib.h>
#include <string.h>

#include "filters/replay/engine/packing.h"
#include "filters/replay/engine/tape.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { RECORDS = 1000, RARITIES = 16, STEPS = 6000, TICK = 10 };

/* Returns the bytes that they took. The sieve may be NULL. */
static size_t check_page(const struct record records[RECORDS], const struct sieve *sieve)
{
	static struct record kept[RECORDS], back[RECORDS];
	static char bytes[RECORDS * PACKED_MAX];
	size_t count = 0, voids = 0, packed = RECORDS;
	for (size_t i = 0; i < RECORDS; i++)
		if (records[i].type == RECORD_VOID)
			voids++;
		else if (!sieve || sieve->keeps(sieve->context, &records[i]))
			kept[count++] = records[i];
	size_t length = (size_t)(page_pack(bytes, records, &packed) - bytes);
	ck_assert_uint_eq(packed, RECORDS - voids);
	memset(bytes + length, 0xff, sizeof bytes - length);
	ck_assert_ptr_eq(page_unpack(memset(back, 0, sizeof back), bytes, bytes + length, NULL, sieve), back + count);
	ck_assert_mem_eq(back, kept, count * sizeof *back);
	return length;
}

static bool is_of_type(const void *type, const struct record *form)
{
	return form->type == *(const int *)type;
}

/* From a few forms that come again, to more than a page can number. */
START_TEST(a_page_gives_any_records_back)
{
	static struct record records[RECORDS];
	uint64_t seed = (uint64_t)_i + 1;
	for (size_t i = 0; i < RECORDS; i++) {
		uint64_t words[RECORD_WORDS];
		for (size_t k = 0; k < RECORD_WORDS; k++)
			words[k] = random_below(&seed, RARITIES) <= _i ? (uint64_t)random_wide(&seed, 64) : 0;
		memcpy(&records[i], words, sizeof words);
		records[i].type = (uint8_t)random_below(&seed, RECORD_TYPES);
	}
	check_page(records, NULL);
	for (int type = RECORD_POINT; type < RECORD_TYPES; type++)
		check_page(records, &(struct sieve){is_of_type, &type});
}
END_TEST

/* A point has its form's number and its time, and the target a key and two times besides: 13 bytes a turn.
 * Sizes that vary take two more. */
START_TEST(a_loop_takes_only_its_times_and_keys)
{
	static struct record records[RECORDS];
	uint64_t seed = 1;
	for (int64_t turn = 0, time = SECOND; turn < RECORDS / 3; turn++) {
		int64_t entry = time + random_below(&seed, 9000), exit = entry + random_below(&seed, 9000);
		struct record *next = &records[3 * turn];
		next[0] = (struct record){RECORD_POINT, .time = entry, .since = time, .activity = 3,
					  .line = 2 * turn + 1};
		next[1] = (struct record){RECORD_POINT,	 .flags = POINT_IN_CALL, .time = time = exit, .since = entry,
					  .activity = 4, .line = 2 * turn + 2,	 .call = 2 * turn + 1};
		next[2] =
			(struct record){RECORD_TARGET,	   .flags = EDGE_DATA, .peer = 7,     .key = 7ULL << 40 | turn,
					.given = exit - 5, .begun = entry,     .bytes = 4096, .partners = 1};
		next[2].bytes += _i ? 1 + random_below(&seed, 4000) : 0;
	}
	ck_assert_uint_lt(check_page(records, NULL), RECORDS / 3 * (13 + 2 * _i) + 4 * sizeof(struct record));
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
	struct tape_head *head = tapes_heads(tapes);
	struct blank *late = NULL;
	for (int64_t step = 1; step <= STEPS; step++) {
		*tape_add_point(head) = (struct record){RECORD_POINT, .time = step * TICK, .since = (step - 1) * TICK};
		late = late ?: tape_reserve(head);
		for (int64_t i = 0; step > 1 && i < edges_of(step); i++)
			*tape_add_edge(head) = (struct record){RECORD_SOURCE, .given = step};
	}
	tape_end(tapes, 0);
	*tape_fill(head, late) = (struct record){RECORD_SOURCE, .given = 1};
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

static bool is_marked(const void *context, const struct record *form)
{
	(void)context;
	return form->type == RECORD_POINT && form->flags;
}

START_TEST(a_cursor_passes_the_pages_that_its_sieve_empties)
{
	enum { APART = 1500 };
	struct trace narrow = {.track_count = 1};
	struct tapes *tapes = tapes_open(&(struct partition){&group_of_one, &narrow, .count = 1});
	for (int64_t step = 1; step <= STEPS; step++) {
		*tape_add_point(tapes_heads(tapes)) =
			(struct record){RECORD_POINT, .flags = step % APART == 0, .time = step};
		*tape_add_edge(tapes_heads(tapes)) = (struct record){RECORD_SOURCE, .given = step};
	}
	ck_assert_int_eq(tapes_finish(tapes), 0);
	struct cursor cursor = cursor_open(tapes, 0, _i ? FORWARD : BACKWARD, &(struct sieve){is_marked, NULL});
	struct step step;
	for (int64_t found = 0; found < STEPS / APART; found++) {
		ck_assert(cursor_next(&cursor, &step) && !step_has_edges(&step));
		ck_assert_int_eq(step.point->time, _i ? (found + 1) * APART : STEPS - found * APART);
	}
	ck_assert(!cursor_next(&cursor, &step));
	ck_assert_int_eq(cursor_close(&cursor), 0);
	tapes_close(tapes);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_page_gives_any_records_back, 0, RARITIES);
	tcase_add_loop_test(tests, a_loop_takes_only_its_times_and_keys, 0, 2);
	tcase_add_test(tests, a_cursor_starts_soon_after_any_moment_with_whole_steps);
	tcase_add_loop_test(tests, a_cursor_passes_the_pages_that_its_sieve_empties, 0, 2);
}
