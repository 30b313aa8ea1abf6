#include "filters/text/numeral.h"

#include <stdbool.h>

enum { EXPONENT_MAX = 1 << 24 };

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool take_sign(const char **at, const char *end)
{
	return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
	*exponent = 0;
	if (at == end)
		return true;
	if ((*at++ | 0x20) != 'e')
		return false;
	int sign = take_sign(&at, end) ? -1 : 1;
	const char *first = at;
	for (; at < end && is_digit(*at); at++)
		*exponent = *exponent < EXPONENT_MAX ? *exponent * 10 + (*at - '0') : *exponent;
	*exponent *= sign;
	return at == end && at > first;
}

/* `whole` of the digits lie before the result's point. */
static enum numeral gather(const char *at, const char *end, int64_t whole, int64_t *value)
{
	bool overflow = false, rounded = false;
	for (*value = 0; at < end; at++) {
		if (*at == '.')
			continue;
		int digit = *at - '0';
		if (whole > 0)
			overflow |= __builtin_mul_overflow(*value, 10, value) ||
				    __builtin_add_overflow(*value, digit, value);
		else if (whole == 0)
			overflow |= __builtin_add_overflow(*value, digit >= 5, value);
		rounded |= whole-- <= 0 && digit;
	}
	for (; whole > 0 && *value && !overflow; whole--)
		overflow = __builtin_mul_overflow(*value, 10, value);
	return overflow ? NUMERAL_TOO_LARGE : rounded ? NUMERAL_ROUNDED : NUMERAL_EXACT;
}

enum numeral numeral_read(const char *text, size_t length, int decimals, int64_t *value)
{
	const char *at = text, *end = text + length;
	bool negative = take_sign(&at, end);
	const char *first = at;
	while (at < end && is_digit(*at))
		at++;
	int64_t whole = at - first, exponent;
	bool point = at < end && *at == '.';
	for (at += point; at < end && is_digit(*at);)
		at++;
	if (at - first == point || !read_exponent(at, end, &exponent))
		return NUMERAL_INVALID;
	enum numeral result = gather(first, at, whole + exponent + decimals, value);
	if (negative && result != NUMERAL_TOO_LARGE)
		*value = -*value;
	return result;
}
