/* How a trace that time/ or only/ has cut says so in its events, so that a filter and a file agree.
 *
 * Each node of a cut trace starts with a `def cut` line. In such a trace these are no fault of the program: a message
 * with one end missing, a collective with members missing, and a request that is never seen to start, or to end.
 */
#pragma once

#include <string.h>

#include "monitor/trace/event/attrs.h"

static inline bool event_defines(const struct event *event, const char *name)
{
	return event->kind == KIND_DEF && event->name && strcmp(event->name->text, name) == 0;
}

static inline bool event_defines_cut(const struct event *event)
{
	return event_defines(event, "cut");
}

static inline struct event event_definition(const char *name, int32_t node, int32_t thread, int64_t time)
{
	struct event event = event_blank(KIND_DEF, node, time);
	event.thread = thread;
	event.name = word_of(name);
	return event;
}

/* Whether a node's recording is off after this line: MPI_Pcontrol has its level, and so has a gap that holds one, and
 * the start of a window that lies in a pause. */
static inline bool paused_after(const struct event *event, bool paused)
{
	bool tells = event->attrs && (event->kind == KIND_CALL || event->kind == KIND_GAP || event_defines_cut(event));
	return tells ? attrs_number(event, ATTR_LEVEL, !paused) == 0 : paused;
}

/* Whether the event has `cut=1`. A `call`, `flush`, `enter` or `leave` has it if the window's edge has moved its start
 * or its end. Matching passes over a `send`, `post`, `recv` or `coll` that has it, as those do in a window of format 1
 * whose partner lies before it. */
static inline bool event_is_cut(const struct event *event)
{
	return event->attrs && attrs_has(event, ATTR_CUT);
}
