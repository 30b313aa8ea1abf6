#include "viewers/data/phrase.h"

#include <stdarg.h>
#include <stdio.h>

struct phrase phrase_of(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
	va_end(arguments);
	return phrase;
}

struct phrase phrase_share(double fraction)
{
	return phrase_of("%s", fraction > 0 && fraction < 0.001 ? "<0.1%" : human_percent(100 * fraction).text);
}

struct phrase phrase_count(int64_t count, const char *one)
{
	return phrase_of("%s %s%s", human_count(count).text, one, count == 1 ? "" : "s");
}
