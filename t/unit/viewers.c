#include <math.h>
#include <stdlib.h>

#include "t/unit/unit.h"
#include "viewers/data/mark_store.h"
#include "viewers/data/state.h"
#include "viewers/data/ticks.h"

/* From linear RGB to what is seen: with full vision, then by Machado, Oliveira and Fernandes (2009) without red,
 * green and blue cones. */
static const double visions[][3][3] = {
	{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	{{0.152286, 1.052583, -0.204868}, {0.114503, 0.786281, 0.099216}, {-0.003882, -0.048116, 1.051998}},
	{{0.367322, 0.860646, -0.227968}, {0.280085, 0.672501, 0.047413}, {-0.011820, 0.042940, 0.968881}},
	{{1.255528, -0.076749, -0.178779}, {-0.078411, 0.930809, 0.147602}, {0.004733, 0.691367, 0.303900}},
};

/* To CIE XYZ, relative to white. */
static const double to_xyz[3][3] = {{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}};

static void transform(const double matrix[3][3], double colour[3])
{
	double r = colour[0], g = colour[1], b = colour[2];
	for (int i = 0; i < 3; i++)
		colour[i] = fmin(1, fmax(0, matrix[i][0] * r + matrix[i][1] * g + matrix[i][2] * b));
}

struct lab {
	double l, a, b;
};

static struct lab seen(const char *hex, int vision)
{
	double colour[3];
	for (int i = 0; i < 3; i++) {
		double channel = (double)(strtol(hex + 1, NULL, 16) >> (16 - 8 * i) & 255) / 255;
		colour[i] = channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4);
	}
	transform(visions[vision], colour);
	transform(to_xyz, colour);
	for (int i = 0; i < 3; i++)
		colour[i] = colour[i] > 0.008856 ? cbrt(colour[i]) : 7.787 * colour[i] + 16.0 / 116;
	return (struct lab){116 * colour[1] - 16, 500 * (colour[0] - colour[1]), 200 * (colour[1] - colour[2])};
}

/* A difference of about 2 can just be seen. */
START_TEST(states_differ_for_every_kind_of_colour_vision)
{
	for (int one = 0; one < STATES; one++)
		for (int other = 0; other < one; other++) {
			struct lab a = seen(state_looks[one].colour, _i), b = seen(state_looks[other].colour, _i);
			double difference = hypot(a.l - b.l, hypot(a.a - b.a, a.b - b.b));
			ck_assert_msg(difference >= 15, "%s and %s differ by %.1f", state_looks[one].label,
				      state_looks[other].label, difference);
		}
}
END_TEST

START_TEST(ticks_are_round_and_tell_a_narrow_window_apart)
{
	struct ticks ticks = time_ticks(0, 412e6, 120);
	ck_assert_str_eq(ticks.unit_name, "ms");
	ck_assert_int_eq(ticks.count, 9);
	ck_assert_str_eq(tick_label(&ticks, 0).text, "0");
	ck_assert_str_eq(tick_label(&ticks, 8).text, "400");
	ticks = time_ticks(2000001500, 2000009000, 60);
	ck_assert_int_eq(ticks.count, 4);
	ck_assert_str_eq(tick_label(&ticks, 0).text, "2.000002");
}
END_TEST

static bool add_start(const struct mark *mark, void *sum)
{
	*(int64_t *)sum += mark->start;
	return true;
}

START_TEST(a_mark_store_finds_marks_in_its_file_and_in_memory)
{
	struct mark_store mark_store = {0};
	ck_assert_int_eq(mark_store_add(&mark_store, &(struct mark){.start = 7, .end = 1000000}), 0);
	for (int64_t start = 10; start <= 100000; start += 10)
		ck_assert_int_eq(mark_store_add(&mark_store, &(struct mark){.start = start, .end = start - 5}), 0);
	int64_t sum = 0;
	ck_assert_int_eq(mark_store_search(&mark_store, 50001, 50016, add_start, &sum), 0);
	ck_assert_int_eq(sum, 7 + 50010 + 50020);
	sum = 0;
	ck_assert_int_eq(mark_store_search(&mark_store, 99999, 200000, add_start, &sum), 0);
	ck_assert_int_eq(sum, 7 + 100000);
	mark_store_free(&mark_store);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, states_differ_for_every_kind_of_colour_vision, 0, (int)COUNT(visions));
	tcase_add_test(tests, ticks_are_round_and_tell_a_narrow_window_apart);
	tcase_add_test(tests, a_mark_store_finds_marks_in_its_file_and_in_memory);
}
