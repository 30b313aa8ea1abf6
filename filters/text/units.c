#include "filters/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "monitor/base/fault.h"

struct phrase phrase_of(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
	va_end(arguments);
	return phrase;
}

/* Each unit is a thousand of the one before. */
static struct phrase scaled(double value, const char *const *units, size_t unit_count)
{
	size_t unit = 0;
	for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++)
		value /= 1000;
	return phrase_of(fabs(value) >= 999.5 ? "%.0f %s" : "%.3g %s", value, units[unit]);
}

struct phrase human_time(double nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	return fabs(nanoseconds) < 0.5 ? (struct phrase){"0 s"} : scaled(nanoseconds, units, COUNT(units));
}

struct phrase human_bytes(double bytes)
{
	static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
	return round(bytes) == 1 ? (struct phrase){"1 byte"} : scaled(round(bytes), units, COUNT(units));
}

struct phrase human_percent(double percent)
{
	return phrase_of("%.*f%%", fabs(percent) < 9.95 && percent != 0, percent);
}

struct phrase human_count(int64_t count)
{
	struct phrase quantity = {0};
	char digits[24], *to = quantity.text;
	int length = snprintf(digits, sizeof digits, "%" PRId64, count);
	for (int i = 0; i < length; i++) {
		if (i > (count < 0) && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return quantity;
}

struct phrase phrase_share(double fraction)
{
	return fraction > 0 && fraction < 0.001 ? phrase_of("<0.1%%") : human_percent(100 * fraction);
}

struct phrase phrase_count(int64_t count, const char *one)
{
	return phrase_of("%s %s%s", human_count(count).text, one, count == 1 ? "" : "s");
}
