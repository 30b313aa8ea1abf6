/* The argument of time/. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "filters/views/views.h"
#include "monitor/trace/trace.h"

const char window_usage[] = "time/A-B/ holds the whole tree again, for the part of the run from A up to B.\n"
			    "A time is in seconds, or ends in h, m, s, ms, us or ns. Either end may be left out.\n"
			    "time/last-30s/ is the last 30 s of the run, or of a running job so far.\n"
			    "A call or region that crosses an edge counts for the part inside.\n\n"
			    "  cat time/2-3.5/profile\n"
			    "  cat time/150ms-2s/comm/matrix\n"
			    "  cp time/10-/convert/trace.aims ~/end.aims\n";

static const struct {
	const char *name;
	int64_t nanoseconds;
} units[] = {{"ns", 1},		 {"us", 1000},	       {"ms", 1000000}, {"s", SECOND},
	     {"m", 60 * SECOND}, {"h", 3600 * SECOND}, {"", SECOND}};

/* Reads a time if one starts at `*at`, and moves past it. */
static void take_time(const char **at, int64_t *time)
{
	if ((!isdigit((unsigned char)**at) && **at != '.') || strpbrk(*at, "xX"))
		return;
	char *end;
	long double value = strtold(*at, &end);
	if (end == *at)
		return;
	size_t unit = 0;
	while (!starts_with(end, units[unit].name))
		unit++;
	value = value * units[unit].nanoseconds + 0.5L;
	*time = value < TIME_MAX ? (int64_t)value : TIME_MAX;
	*at = end + strlen(units[unit].name);
}

static int take_last(const struct trace *trace, const char *text, struct window *window)
{
	int64_t length = 0;
	take_time(&text, &length);
	if (*text || !length)
		return fault("a window is A-B, or last-LENGTH such as last-30s; the units are h, m, s, ms, us and ns");
	window->from = GREATER(trace->end - length, 0);
	return 0;
}

int window_parse(const struct trace *trace, const char *text, struct window *window)
{
	*window = (struct window){0, TIME_MAX, NULL};
	if (starts_with(text, "last-"))
		return take_last(trace, text + strlen("last-"), window);
	take_time(&text, &window->from);
	bool joined = *text == '-';
	text += joined;
	take_time(&text, &window->until);
	if (!joined || *text)
		return fault("a window is A-B, such as 2-3.5, 150ms-2s or 10-; the units are h, m, s, ms, us and ns");
	if (window->from >= window->until)
		return fault("a window must start before it ends, and this one is from %.9g s to %.9g s",
			     (double)window->from / SECOND, (double)window->until / SECOND);
	return 0;
}

int window_check(struct trace *trace, const char *argument)
{
	return window_parse(trace, argument, &(struct window){0});
}
