#include "monitor/base/decimal.h"

#define FOUR_POWERS(first) first, first * 10, first * 100, first * 1000
const uint64_t powers_of_ten[20] = {FOUR_POWERS(1ULL), FOUR_POWERS(10000ULL), FOUR_POWERS(100000000ULL),
				    FOUR_POWERS(1000000000000ULL), FOUR_POWERS(10000000000000000ULL)};

#define TEN(start) \
	start "0", start "1", start "2", start "3", start "4", start "5", start "6", start "7", start "8", start "9"
#define HUNDRED(start) \
	TEN(start "0"), TEN(start "1"), TEN(start "2"), TEN(start "3"), TEN(start "4"), TEN(start "5"), \
		TEN(start "6"), TEN(start "7"), TEN(start "8"), TEN(start "9")
const char digit_triples[1000][4] = {HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"), HUNDRED("4"),
				     HUNDRED("5"), HUNDRED("6"), HUNDRED("7"), HUNDRED("8"), HUNDRED("9")};

char *long_integer_put(char *to, int64_t value)
{
	uint64_t size = magnitude(value);
	*to = '-';
	to += value < 0;
	if (size < 1000)
		return small_integer_put(to, (uint32_t)size);
	return triple_put(integer_put(to, (int64_t)(size / 1000)), (uint32_t)(size % 1000));
}
