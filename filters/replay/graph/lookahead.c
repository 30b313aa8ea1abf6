#include "filters/replay/graph/lookahead.h"

#include "filters/model/calls.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

enum { LINES_PASSED_MAX = 1 << 14 }; /* beyond that, a new scan is quicker than catching up */

static void advance(struct lookahead *ahead, const struct track *track)
{
	const struct event *event;
	ahead->sleeps = ahead->slept = 0;
	while ((event = scan_next(ahead->scan)) && event->kind == KIND_CALL && call_is_aside(call_type(event->name)))
		if (call_type(event->name).class == CALL_SLEEP) {
			ahead->sleeps = capped_sum(ahead->sleeps, GREATER(attrs_number(event, ATTR_REPEAT, 1), 1));
			ahead->slept = capped_sum(ahead->slept, event->dur);
		}
	ahead->next = event ? *event : event_blank(KIND_CALL, track->node, INT64_MAX);
}

const struct event *look_ahead(struct lookahead *ahead, struct trace *trace, const struct track *track, int64_t time,
			       int64_t line)
{
	const uint32_t kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_ENTER) | KIND_BIT(KIND_LEAVE);
	if (ahead->next.time <= time && line - ahead->line > LINES_PASSED_MAX)
		lookahead_close(ahead);
	ahead->line = line;
	if (!ahead->scan)
		ahead->scan = scan_open(
			trace, (struct selection){.track = track, .kinds = kinds, .from = time, .quiet = true});
	while (ahead->next.time <= time)
		advance(ahead, track);
	return &ahead->next;
}

/* The reader's own scan tells of an interrupt. */
void lookahead_close(struct lookahead *ahead)
{
	if (ahead->scan)
		scan_close(ahead->scan);
	ahead->scan = NULL;
}
