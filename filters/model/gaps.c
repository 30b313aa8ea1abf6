#include "filters/model/gaps.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "monitor/trace/scan.h"

enum { ROUNDING_SHARE = 100 }; /* of a window, that its name may leave out at each end */

static void release(void *memory)
{
	struct gaps *gaps = memory;
	buffer_free(&gaps->gaps);
	buffer_free(&gaps->windows);
	map_free(&gaps->tagless);
	free(gaps);
}

static void take_gap(struct gaps *gaps, const struct event *line)
{
	int64_t length = attrs_number(line, ATTR_OVER, 0);
	struct period gap = {line->time, line->time + LESSER(GREATER(length, 1), TIME_MAX - line->time)};
	size_t count = BUFFER_COUNT(&gaps->gaps, struct period);
	struct period *last = count ? BUFFER_ITEMS(&gaps->gaps, struct period) + count - 1 : NULL;
	if (last && gap.from <= last->until)
		last->until = GREATER(last->until, gap.until);
	else
		*BUFFER_PUSH(&gaps->gaps, struct period) = gap;
	if (attrs_has(line, ATTR_TAGS))
		map_get(&gaps->tagless, &(int64_t){line->node});
}

static int read_gaps(struct trace *trace, struct gaps *gaps)
{
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_GAP), .quiet = true});
	for (const struct event *line; (line = scan_next(scan));)
		take_gap(gaps, line);
	return scan_close(scan);
}

static void *make(struct trace *trace)
{
	struct gaps *gaps = allocate(1, sizeof *gaps);
	gaps->tagless = SET_OF(int64_t);
	int result = has_gaps(trace) ? read_gaps(trace, gaps) : 0;
	int64_t from = trace->start;
	BUFFER_EACH (&gaps->gaps, struct period, gap) {
		if (gap->from > from)
			*BUFFER_PUSH(&gaps->windows, struct period) = (struct period){from, gap->from};
		from = gap->until;
	}
	if (from <= trace->end || !gaps->windows.length)
		*BUFFER_PUSH(&gaps->windows, struct period) = (struct period){LESSER(from, TIME_MAX - 1), TIME_MAX};
	if (result == 0)
		return gaps;
	release(gaps);
	return NULL;
}

REMEMBERED(const struct gaps, gaps_of, make, release)

struct period gaps_around(const struct gaps *gaps, struct period period)
{
	BUFFER_EACH (&gaps->gaps, struct period, gap) {
		if (period.from > gap->from && period.from < gap->until)
			period.from = gap->from;
		if (period.until > gap->from && period.until < gap->until)
			period.until = gap->until;
	}
	return period;
}

static struct phrase seconds_to(int64_t time, int64_t unit)
{
	struct phrase phrase;
	char *end = seconds_put(phrase.text, time);
	for (; unit > 1 && end[-1] != '.'; unit /= 10)
		end--;
	end[-(end[-1] == '.')] = 0;
	return phrase;
}

struct phrase window_name(const struct trace *trace, struct period window)
{
	int64_t until = GREATER(LESSER(window.until, trace->end), window.from), unit = 1;
	while (unit < SECOND / 1000 && unit <= (until - window.from) / ROUNDING_SHARE / 10)
		unit *= 10;
	return phrase_of("%s-%s", seconds_to(window.from + unit - 1, unit).text,
			 window.until > trace->end ? "" : seconds_to(until, unit).text);
}

const char *basis_note(struct trace *trace)
{
	const char *window = trace_fact(trace, FACT_OF_WINDOW);
	if (window)
		return word_format("Of the window time/%s alone; info lists the others.", window)->text;
	if (!has_gaps(trace))
		return NULL;
	if (!trace_fact(trace, "window"))
		return "Of the whole run, from events and exact totals.";
	return word_format("Of %.3f s to %.3f s, from events and exact totals.", (double)trace->start / SECOND,
			   (double)trace->end / SECOND)
		->text;
}

int gaps_refuse(const struct trace *trace)
{
	return has_gaps(trace)
		       ? fault("%s has only totals between its windows, and this needs every event; copy a window "
			       "that info lists, as time/A-B/convert/trace.aims",
			       trace->name)
		       : 0;
}

static void *make_link(struct trace *trace)
{
	(void)trace;
	return allocate(1, sizeof(struct trace *));
}

static REMEMBERED(struct trace *, link_of, make_link, free)

	struct trace *whole_of_last_window(struct trace *window)
{
	struct trace **link = link_of(window);
	return link ? *link : NULL;
}

void last_window_adopt(struct trace *window, struct trace *whole)
{
	struct trace **link = link_of(window);
	if (link)
		*link = whole;
}
