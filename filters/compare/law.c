#include "filters/compare/law.h"

#include <math.h>
#include <stdlib.h>

#include "monitor/base/fault.h"

enum { TWELFTHS_MIN = -12, TWELFTHS_MAX = 36, LOGS_MAX = 2, LAWS_MAX = (TWELFTHS_MAX - TWELFTHS_MIN + 1) * 3 };

/* Some of a hundred laws always follow the noise, so each step in complexity must cut the error by this factor. */
#define PRICE_OF_COMPLEXITY 1.7
/* Errors below this are the rounding of times, and decide nothing. */
#define ERROR_FLOOR 1e-6

static bool is_flat(const struct law *law)
{
	return law->twelfths == 0 && law->logs == 0;
}

static double term_at(const struct law *law, double nodes)
{
	return pow(nodes, law->twelfths / 12.0) * pow(log2(nodes), law->logs);
}

double law_at(const struct law *law, double nodes)
{
	return fmax(0, law->constant + law->factor * term_at(law, nodes));
}

/* What a miss at this point is measured against. Noise is relative, but a time of 0 must not weigh without limit. */
static double scale_of(const struct law_point *point, double largest)
{
	return point->time > 0 ? point->time : largest > 0 ? largest : 1;
}

/* Least squares of the relative misses, over all points but `left_out`. */
static void fit_coefficients(struct law *law, const struct law_point *points, size_t count, size_t left_out,
			     double largest)
{
	double weights = 0, mean_term = 0, mean_time = 0, variance = 0, covariance = 0;
	for (size_t i = 0; i < count; i++) {
		if (i == left_out)
			continue;
		double weight = pow(scale_of(&points[i], largest), -2), before = weights;
		double term = term_at(law, points[i].nodes) - mean_term, time = points[i].time - mean_time;
		weights += weight;
		mean_term += term * weight / weights;
		mean_time += time * weight / weights;
		variance += term * term * weight * before / weights;
		covariance += term * time * weight * before / weights;
	}
	law->factor = variance > 0 ? covariance / variance : 0;
	law->constant = mean_time - law->factor * mean_term;
}

static void fit(struct law *law, const struct law_point *points, size_t count)
{
	double largest = 0;
	for (size_t i = 0; i < count; i++)
		largest = fmax(largest, points[i].time);
	for (size_t i = 0; i < count; i++) {
		fit_coefficients(law, points, count, i, largest);
		double miss = law->constant + law->factor * term_at(law, points[i].nodes) - points[i].time;
		law->error += fabs(miss) / scale_of(&points[i], largest) / count;
		law->noise += points[i].noise / count;
	}
	fit_coefficients(law, points, count, count, largest);
}

/* Lower is better. Real programs mostly have whole powers or square roots, and seldom a time that falls without end. */
static double score(const struct law *law)
{
	int fraction = abs(law->twelfths) % 12;
	double complexity = fraction == 0 ? 0 : fraction == 6 ? 0.5 : fraction % 4 == 0 ? 1.5 : 2;
	complexity += law->logs == 2 ? 1.5 : law->logs && law->twelfths ? 0.5 : 0;
	complexity += law->logs && fraction ? 1 : 0;
	complexity += is_flat(law) ? 0 : 2;
	complexity += law->factor < 0 ? 2 : 0;
	/* A law that misses by less than the noise has only been lucky. */
	return fmax(fmax(law->error, law->noise), ERROR_FLOOR) * pow(PRICE_OF_COMPLEXITY, complexity);
}

/* Fits every law, and gives the best. */
static const struct law *fit_all(const struct law_point *points, size_t count, struct law *laws, size_t *law_count)
{
	const struct law *best = laws;
	*law_count = 0;
	for (int twelfths = TWELFTHS_MIN; twelfths <= TWELFTHS_MAX; twelfths++) {
		for (int logs = 0; logs <= LOGS_MAX && (twelfths % 3 == 0 || twelfths % 4 == 0); logs++) {
			struct law *law = &laws[(*law_count)++];
			*law = (struct law){.twelfths = twelfths, .logs = logs};
			fit(law, points, count);
			if (score(law) < score(best))
				best = law;
		}
	}
	return best;
}

struct law law_fit(const struct law_point *points, size_t count)
{
	struct law laws[LAWS_MAX];
	size_t law_count;
	return *fit_all(points, count, laws, &law_count);
}

struct estimate law_estimate(const struct law_point *points, size_t count, double nodes)
{
	struct law laws[LAWS_MAX];
	size_t law_count;
	const struct law *best = fit_all(points, count, laws, &law_count);
	struct estimate estimate = {law_at(best, nodes), INFINITY, 0};
	for (const struct law *law = laws; law < laws + law_count; law++) {
		if (score(law) > 2 * score(best))
			continue;
		/* A mean miss covers about half the cases, and three of them nearly all. */
		double miss = 3 * fmax(law->error, law->noise);
		estimate.low = fmin(estimate.low, law_at(law, nodes) * fmax(0, 1 - miss));
		estimate.high = fmax(estimate.high, law_at(law, nodes) * (1 + miss));
	}
	return estimate;
}

static const char *power_text(int twelfths)
{
	int below = 1;
	while (twelfths * below % 12 != 0)
		below++;
	if (below > 1)
		return word_format("p^(%d/%d)", twelfths * below / 12, below)->text;
	return twelfths == 0 ? "" : twelfths == 12 ? "p" : word_format("p^%d", twelfths / 12)->text;
}

const struct word *law_term(const struct law *law)
{
	static const char *const logs[] = {"", "log2(p)", "log2(p)^2"};
	if (is_flat(law))
		return word_of("1");
	return word_format("%s%s%s", power_text(law->twelfths), law->twelfths && law->logs ? "*" : "", logs[law->logs]);
}

const struct word *law_formula(const struct law *law)
{
	/* To the nanosecond, or the arithmetic's own rounding would show as a constant. Adding 0 turns -0 into 0. */
	double constant = round(law->constant * 1e9) / 1e9 + 0.0;
	if (is_flat(law))
		return word_format("%.4g", constant);
	return word_format("%.4g%+.4g*%s", constant, law->factor, law_term(law)->text);
}
