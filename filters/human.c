#include "filters/human.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct phrase phrase_of(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
	va_end(arguments);
	return phrase;
}

static struct phrase in_units(double amount, double ratio, const char *const *unit)
{
	for (; unit[1] && fabs(amount) >= ratio - 0.5; unit++)
		amount /= ratio;
	return phrase_of(fabs(amount) >= 999.5 ? "%.0f %s" : "%.3g %s", amount, *unit);
}

struct phrase human_time(double nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s", NULL};
	return nanoseconds == 0 ? phrase_of("0 s") : in_units(nanoseconds, 1000, units);
}

struct phrase human_bytes(double bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
	return in_units(bytes, 1024, units);
}

struct phrase human_count(int64_t count)
{
	struct phrase digits = phrase_of("%lld", (long long)count), phrase = {0};
	char *to = phrase.text;
	for (const char *digit = digits.text; *digit; digit++) {
		*to++ = *digit;
		if (*digit != '-' && digit[1] && strlen(digit + 1) % 3 == 0)
			*to++ = ',';
	}
	return phrase;
}

struct phrase human_share(double fraction)
{
	double percent = 100 * fraction;
	if (percent > 0 && percent < 0.1)
		return phrase_of("<0.1%%");
	return phrase_of(percent == 0 || percent >= 9.95 ? "%.0f%%" : "%.1f%%", percent);
}

struct phrase human_plural(int64_t count, const char *one)
{
	return phrase_of("%s %s%s", human_count(count).text, one, count == 1 ? "" : "s");
}
