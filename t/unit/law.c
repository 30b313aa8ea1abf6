#include "filters/compare/law.h"

#include <math.h>
#include <stdlib.h>

#include "filters/text/units.h"
#include "monitor/base/fault.h"
#include "t/unit/unit.h"

enum { SIZES = 6, TRIALS = 100 };

static double truth(double constant, double factor, int twelfths, int logs, double nodes)
{
	return constant + factor * pow(nodes, twelfths / 12.0) * pow(log2(nodes), logs);
}

START_TEST(every_law_is_recovered_from_exact_times)
{
	for (int twelfths = -12; twelfths <= 36; twelfths++) {
		for (int logs = 0; logs <= 2 && (twelfths % 3 == 0 || twelfths % 4 == 0); logs++) {
			struct law_point points[LAW_SIZES_MIN];
			for (int i = 0; i < LAW_SIZES_MIN; i++)
				points[i] = (struct law_point){4 << i, .time = truth(2, 3, twelfths, logs, 4 << i)};
			struct law law = law_fit(points, LAW_SIZES_MIN);
			ck_assert_int_eq(law.twelfths, twelfths);
			ck_assert_int_eq(law.logs, logs);
			ck_assert_double_eq_tol(law_at(&law, 1000) / truth(2, 3, twelfths, logs, 1000), 1, 1e-6);
		}
	}
}
END_TEST

static const struct {
	double factor;
	int twelfths, logs;
	const char *term;
} usual[] = {
	{0, 0, 0, "1"},	      {80, -12, 0, "p^-1"}, {40, -6, 0, "p^(-1/2)"},	{1, 0, 1, "log2(p)"},
	{1, 6, 0, "p^(1/2)"}, {0.5, 12, 0, "p"},    {0.25, 12, 1, "p*log2(p)"}, {0.25, 18, 0, "p^(3/2)"},
	{0.1, 24, 0, "p^2"},  {0.03, 36, 0, "p^3"},
};

START_TEST(usual_laws_are_recovered_through_noise)
{
	unsigned short seed[3] = {1, 2, _i};
	int recovered = 0, held = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		struct law_point points[SIZES];
		for (int i = 0; i < SIZES; i++) {
			double time = truth(1, usual[_i].factor, usual[_i].twelfths, usual[_i].logs, 4 << i);
			points[i] = (struct law_point){4 << i, .time = time * (0.98 + 0.04 * erand48(seed))};
		}
		struct law law = law_fit(points, SIZES);
		double next = truth(1, usual[_i].factor, usual[_i].twelfths, usual[_i].logs, 4 << SIZES);
		struct estimate range = law_estimate(points, SIZES, 4 << SIZES);
		recovered += law_term(&law) == word_of(usual[_i].term);
		held += range.low <= next && next <= range.high;
	}
	ck_assert_int_ge(recovered, 95);
	ck_assert_int_ge(held, 85);
}
END_TEST

START_TEST(times_of_zero_give_finite_laws)
{
	struct law_point none[] = {{1, 0, 0}, {2, 0, 0}, {4, 0, 0}, {8, 0, 0}, {16, 0, 0}};
	struct law_point tree[] = {{1, 0, 0}, {2, 1, 0}, {4, 2, 0}, {8, 3, 0}, {16, 4, 0}};
	struct law flat = law_fit(none, COUNT(none)), rising = law_fit(tree, COUNT(tree));
	ck_assert_str_eq(law_formula(&flat)->text, "0");
	ck_assert_str_eq(law_formula(&rising)->text, "0+1*log2(p)");
}
END_TEST

START_TEST(quantities_have_three_digits_and_a_unit)
{
	ck_assert_str_eq(human_time(999.6e6).text, "1 s");
	ck_assert_str_eq(human_time(4254).text, "4.25 us");
	ck_assert_str_eq(human_time(7200e9).text, "7200 s");
	ck_assert_str_eq(human_bytes(32 << 20).text, "33.6 MB");
	ck_assert_str_eq(human_percent(3.46).text, "3.5%");
	ck_assert_str_eq(human_count(-123456).text, "-123,456");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_law_is_recovered_from_exact_times);
	tcase_add_loop_test(tests, usual_laws_are_recovered_through_noise, 0, COUNT(usual));
	tcase_add_test(tests, times_of_zero_give_finite_laws);
	tcase_add_test(tests, quantities_have_three_digits_and_a_unit);
}
