/* Numbers as people and awk write them: a sign, digits, perhaps a point, perhaps an exponent. Exact, in any locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum numeral {
	NUMERAL_EXACT,
	NUMERAL_ROUNDED,
	NUMERAL_TOO_LARGE,
	NUMERAL_INVALID,
};

/* Gives the number times ten to the power of `decimals`, rounded to the nearest integer. */
enum numeral numeral_read(const char *text, size_t length, int decimals, int64_t *value);
