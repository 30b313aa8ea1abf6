#include "filters/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "monitor/base/fault.h"

/* Each unit is a thousand of the one before. */
static struct quantity scaled(double value, const char *const *units, size_t unit_count)
{
	struct quantity quantity;
	size_t unit = 0;
	for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++)
		value /= 1000;
	const char *format = fabs(value) >= 999.5 ? "%.0f %s" : "%.3g %s";
	snprintf(quantity.text, sizeof quantity.text, format, value, units[unit]);
	return quantity;
}

struct quantity human_time(double nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	return fabs(nanoseconds) < 0.5 ? (struct quantity){"0 s"} : scaled(nanoseconds, units, COUNT(units));
}

struct quantity human_bytes(double bytes)
{
	static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
	return round(bytes) == 1 ? (struct quantity){"1 byte"} : scaled(round(bytes), units, COUNT(units));
}

struct quantity human_percent(double percent)
{
	struct quantity quantity;
	snprintf(quantity.text, sizeof quantity.text, "%.*f%%", fabs(percent) < 9.95 && percent != 0, percent);
	return quantity;
}

struct quantity human_count(int64_t count)
{
	struct quantity quantity = {0};
	char digits[24], *to = quantity.text;
	int length = snprintf(digits, sizeof digits, "%" PRId64, count);
	for (int i = 0; i < length; i++) {
		if (i > (count < 0) && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return quantity;
}
