/* Lines that stand for many. Any line may have `repeat=`. Those of a gap also have `gap=1`: they are totals, which lie
 * somewhere in the gap, and not where their events did. */
#pragma once

#include "monitor/trace/event/attrs.h"

struct period {
	int64_t from, until;
};

static inline bool event_is_total(const struct event *event)
{
	return event->attrs && attrs_has(event, ATTR_GAP);
}

/* How many events the line stands for. */
static inline int64_t event_repeat(const struct event *event)
{
	int64_t repeat = event->attrs ? attrs_number(event, ATTR_REPEAT, 1) : 1;
	return GREATER(repeat, 1);
}
