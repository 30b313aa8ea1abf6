#include "monitor/trace/decimal.h"

#define FOUR_POWERS(first) first, first * 10, first * 100, first * 1000
const uint64_t powers_of_ten[20] = {FOUR_POWERS(1ULL), FOUR_POWERS(10000ULL), FOUR_POWERS(100000000ULL),
				    FOUR_POWERS(1000000000000ULL), FOUR_POWERS(10000000000000000ULL)};

char *long_integer_put(char *to, int64_t value)
{
	uint64_t size = magnitude(value);
	*to = '-';
	to += value < 0;
	if (size < 100000000)
		return integer_put(to, (int64_t)size);
	return digits_put(integer_put(to, (int64_t)(size / 100000000)), (uint32_t)(size % 100000000), 8);
}
