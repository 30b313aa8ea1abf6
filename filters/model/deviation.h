/* How independent errors add up. */
#pragma once

#include <math.h>

/* Not hypot(), which would make our programs need glibc 2.35: many clusters have 2.34. */
static inline double in_quadrature(double a, double b)
{
	return sqrt(a * a + b * b);
}
