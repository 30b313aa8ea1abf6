/* The small things that all analyses stand on. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "filters/model/calls.h"
#include "filters/model/memo.h"
#include "filters/text/lines.h"
#include "filters/text/numeral.h"
#include "monitor/base/decimal.h"
#include "monitor/base/map.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

START_TEST(numbers_are_written_as_printf_writes_them)
{
	uint64_t seed = 1;
	for (int i = 0; i < 100000; i++) {
		int64_t value = i < 57	  ? (int64_t)powers_of_ten[i / 3] + i % 3 - 1
				: i == 57 ? INT64_MIN
					  : random_wide(&seed, 64);
		char got[2 * DECIMAL_ROOM], wanted[2 * DECIMAL_ROOM];
		*seconds_put(integer_put(got, value), value) = 0;
		size_t length = (size_t)sprintf(wanted, "%" PRId64 "%s%lld.%09lld", value, value < 0 ? "-" : "",
						llabs(value / SECOND), llabs(value % SECOND));
		if (strcmp(got, wanted) != 0 || integer_length(value) + seconds_length(value) != length)
			ck_abort_msg("%s is not %s", got, wanted);
	}
}
END_TEST

START_TEST(numerals_are_read_exactly)
{
	static const struct {
		const char *text;
		enum numeral result;
		int64_t nanoseconds;
	} cases[] = {
		{"1.5", NUMERAL_EXACT, 1500000000},
		{".5", NUMERAL_EXACT, 500000000},
		{"+2.", NUMERAL_EXACT, 2000000000},
		{"4.1e-06", NUMERAL_EXACT, 4100},
		{"1E+3", NUMERAL_EXACT, 1000 * SECOND},
		{"0e999999999999", NUMERAL_EXACT, 0},
		{"4000000000.123456789", NUMERAL_EXACT, 4000000000123456789},
		{"-1e-9", NUMERAL_EXACT, -1},
		{"0.0011999999999999999", NUMERAL_ROUNDED, 1200000},
		{"5e-10", NUMERAL_ROUNDED, 1},
		{"9e-11", NUMERAL_ROUNDED, 0},
		{"1e10", NUMERAL_TOO_LARGE, 0},
		{"1e99999999999", NUMERAL_TOO_LARGE, 0},
		{".", NUMERAL_INVALID, 0},
		{"1e", NUMERAL_INVALID, 0},
		{"1,5", NUMERAL_INVALID, 0},
		{"1.2.3", NUMERAL_INVALID, 0},
		{"nan", NUMERAL_INVALID, 0},
		{"0x10", NUMERAL_INVALID, 0},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		int64_t value;
		enum numeral result = numeral_read(cases[i].text, strlen(cases[i].text), 9, &value);
		ck_assert_msg(result == cases[i].result && (result > NUMERAL_ROUNDED || value == cases[i].nanoseconds),
			      "%s", cases[i].text);
	}
}
END_TEST

START_TEST(calls_are_known_by_name)
{
	static const struct {
		const char *name;
		enum call_class class;
		enum call_shape shape;
		bool nonblocking, persistent;
	} cases[] = {
		{"MPI_Send", CALL_SEND, SHAPE_NONE, 0, 0},
		{"mpi_issend", CALL_SEND, SHAPE_NONE, 1, 0},
		{"MPI_Recv_init_c", CALL_RECV, SHAPE_NONE, 1, 1},
		{"MPI_Improbe", CALL_PROBE, SHAPE_NONE, 1, 0},
		{"MPI_Iscatterv", CALL_COLLECTIVE, SHAPE_ONE_TO_ALL, 1, 0},
		{"MPI_Reduce_scatter", CALL_COLLECTIVE, SHAPE_ALL_TO_ALL, 0, 0},
		{"MPI_Ineighbor_alltoallw", CALL_COLLECTIVE, SHAPE_NEIGHBOUR, 1, 0},
		{"MPI_Reduce_local", CALL_OTHER, SHAPE_NONE, 0, 0},
		{"MPI_Test_cancelled", CALL_OTHER, SHAPE_NONE, 0, 0},
		{"MPI_Init", CALL_INIT, SHAPE_BARRIER, 0, 0},
		{"MPI_Info_set", CALL_OTHER, SHAPE_NONE, 0, 0},
		{"MPI_Session_init", CALL_INIT, SHAPE_NONE, 0, 0},
		{"MPI_Comm_create_keyval", CALL_OTHER, SHAPE_NONE, 0, 0},
		{"MPI_Win_lock_all", CALL_WIN_LOCK, SHAPE_NONE, 0, 0},
		{"MPI_Rget", CALL_ONE_SIDED, SHAPE_NONE, 1, 0},
		{"MPI_File_write_at_all", CALL_IO, SHAPE_NONE, 0, 0},
		{"pvm_bcast", CALL_SEND, SHAPE_NONE, 0, 0},
		{"pvmfreduce", CALL_COLLECTIVE, SHAPE_ALL_TO_ONE, 0, 0},
		{"pvm_upkint", CALL_PACK, SHAPE_NONE, 0, 0},
		{"send", CALL_OTHER, SHAPE_NONE, 0, 0},
	};
	for (size_t i = 0; i < 2 * COUNT(cases); i++) {
		struct call_type type = call_type(word_of(cases[i / 2].name));
		ck_assert_msg(type.class == cases[i / 2].class && type.shape == cases[i / 2].shape &&
				      type.nonblocking == cases[i / 2].nonblocking &&
				      type.persistent == cases[i / 2].persistent,
			      "%s", cases[i / 2].name);
	}
}
END_TEST

START_TEST(a_map_agrees_with_an_array)
{
	struct item {
		int64_t key, value;
	};
	struct map map = MAP_OF(struct item);
	int64_t values[500] = {0};
	uint64_t seed = 2;
	for (int64_t i = 1; i < 200000; i++) {
		int64_t key = random_below(&seed, COUNT(values));
		struct item *item = map_find(&map, &key);
		if ((item ? item->value : 0) != values[key])
			ck_abort_msg("step %" PRId64, i);
		values[key] = random_below(&seed, 2) ? i : 0;
		if (values[key])
			((struct item *)map_get(&map, &key))->value = i;
		else if (item)
			map_remove(&map, item);
	}
	map_free(&map);
}
END_TEST

static atomic_int makings;

static void *fail_once(struct trace *trace)
{
	(void)trace;
	usleep(20000);
	return makings++ ? allocate(1, 1) : NULL;
}

static void *ask(void *trace)
{
	static const struct memo memo = {fail_once, free};
	return memo_get(trace, &memo);
}

START_TEST(a_memo_is_made_once_and_again_after_a_failure)
{
	struct trace *trace = lines_trace("");
	pthread_t threads[8];
	size_t served = 0;
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_create(&threads[i], NULL, ask, trace);
	void *results[COUNT(threads)];
	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], &results[i]);
	for (size_t i = 0; i < COUNT(threads); i++)
		served += results[i] == ask(trace);
	ck_assert_uint_eq(served, COUNT(threads) - 1);
	ck_assert_int_eq(makings, 2);
	trace_close(trace);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, numbers_are_written_as_printf_writes_them);
	tcase_add_test(tests, numerals_are_read_exactly);
	tcase_add_test(tests, calls_are_known_by_name);
	tcase_add_test(tests, a_map_agrees_with_an_array);
	tcase_add_test(tests, a_memo_is_made_once_and_again_after_a_failure);
}
