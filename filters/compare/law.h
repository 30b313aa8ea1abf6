/* Growth laws: how a time depends on the number of nodes p, as constant + factor * p^power * log2(p)^logs. */
#pragma once

#include <stddef.h>

#include "monitor/base/word.h"

enum { LAW_SIZES_MIN = 5 }; /* with fewer, almost any law fits */

struct law {
	double constant, factor; /* a factor of 0: the time does not depend on p */
	int twelfths;		 /* the power, which goes in quarters and thirds from -1 to 3 */
	int logs;		 /* 0 to 2 */
	double error;		 /* the mean relative miss at each size, when fitted to the other sizes */
	double noise;		 /* the mean of the points' */
};

/* One measurement. No two of a fit have the same `nodes`. */
struct law_point {
	double nodes, time;
	double noise; /* the relative miss that chance alone gives, as in a sampled time; or 0 */
};

/* The simplest law among those that predict left-out sizes best. It takes at least LAW_SIZES_MIN points. */
struct law law_fit(const struct law_point *, size_t count);

/* Never negative. */
double law_at(const struct law *, double nodes);

struct estimate {
	double time;	  /* what the law of law_fit gives */
	double low, high; /* the extremes of the laws that fit about as well, widened by their errors */
};

struct estimate law_estimate(const struct law_point *, size_t count, double nodes);

/* The growing term alone: "1", "p^(1/2)", "p*log2(p)", "p^-1". */
const struct word *law_term(const struct law *);

/* The whole law as one token: "0.5+0.012*p^(1/2)". */
const struct word *law_formula(const struct law *);
