/* How a trace that time/ or only/ has cut says so in its events, so that a filter and a file agree.
 *
 * Each node of a cut trace has a `def cut` line, before any of its calls or messages. In such a trace these are no
 * fault of the program: a message with one end missing, a collective with members missing, and a request that is never
 * seen to start, or to end.
 */
#pragma once

#include <string.h>

#include "monitor/trace/attrs.h"

static inline bool event_defines_cut(const struct event *event)
{
	return event->kind == KIND_DEF && event->name && strcmp(event->name->text, "cut") == 0;
}

/* Whether the event has `cut=1`. A `recv` has it if its send lies before the window, and a `coll` if some member's part
 * does: matching passes over both, and then pairs the rest rightly. A `call`, `flush`, `enter` or `leave` has it if the
 * window's edge has moved its start or its end. */
static inline bool event_is_cut(const struct event *event)
{
	return event->attrs && attrs_has(event, "cut");
}
