/* What is open on one thread, and what ends it. Every reader pairs `enter` with `leave` here, so that all agree on
 * lines that are badly nested:
 *
 * - A `leave` ends the innermost open region of its name, and all that is open inside it. The region lasts from its
 *   `enter` to that moment, whatever duration the `leave` states.
 * - A `leave` with no such region is stray. It ends nothing, and stands for one visit of the duration that it states.
 * - A region that is never left ends with its thread: see thread_end.
 * - A call holds the regions that are entered during it, and the calls that lie wholly within it. A flush, and a line
 *   that stands for many calls, hold nothing, but for the totals of a gap.
 *
 *	for (struct frame *over; (over = nesting_end_before(&nesting, event));)
 *		...
 *	if (event->kind == KIND_LEAVE)
 *		left = nesting_leave(&nesting, event);
 *	else
 *		NESTING_OPEN(&nesting, struct frame, event)->more = ...;
 *
 * A reader that cares only for regions opens only those, and needs no loop unless it must see each one end. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/event/total.h"

/* The first member of each reader's own frame. */
struct nested {
	const struct word *name;
	int64_t start, end; /* a region's end is set when it ends */
	bool region;
	bool holds; /* whether anything can lie inside it */
};

/* Zeroed is empty. A frame that has ended stays readable until the next one opens. */
struct nesting {
	struct buffer frames;
	size_t frame_size;
	struct map *names; /* how often each region is open, from the first `leave` that is not the innermost one's */
};

static inline size_t nesting_depth(const struct nesting *nesting)
{
	return nesting->frames.length ? nesting->frames.length / nesting->frame_size : 0;
}

/* NULL if nothing is open. */
static inline void *nesting_innermost(const struct nesting *nesting)
{
	return nesting->frames.length ? nesting->frames.data + nesting->frames.length - nesting->frame_size : NULL;
}

/* Whether some `leave` has met an innermost frame that was not its own. A trace in which one has says so in a fact. */
#define NESTING_FACT "nesting"

static inline bool nesting_was_uneven(const struct nesting *nesting)
{
	return nesting->names;
}

bool nesting_has_region(struct nesting *, const struct word *name);
void nesting_count_region(struct nesting *, const struct word *name, int change);
struct nesting nesting_copy(const struct nesting *);
void nesting_free(struct nesting *);

/* Opens a frame for an `enter`, a `call` or a `flush`. What follows its first member is not set. */
#define NESTING_OPEN(nesting, type, event) ((type *)nesting_open(nesting, sizeof(type), event))

static inline void *nesting_open(struct nesting *nesting, size_t frame_size, const struct event *event)
{
	struct nested *frame = must_alloc(buffer_room(&nesting->frames, frame_size));
	nesting->frames.length += nesting->frame_size = frame_size;
	bool region = event->kind == KIND_ENTER;
	bool single_call = event->kind == KIND_CALL && (event_repeat(event) == 1 || event_is_total(event));
	*frame = (struct nested){event->name, event->time, event_end(event), region, region || single_call};
	if (region && nesting->names)
		nesting_count_region(nesting, event->name, 1);
	return frame;
}

/* Ends the innermost frame: a region at `time`, and a call at its own end. NULL if nothing is open. */
static inline void *nesting_end(struct nesting *nesting, int64_t time)
{
	struct nested *frame = nesting_innermost(nesting);
	if (!frame)
		return NULL;
	nesting->frames.length -= nesting->frame_size;
	if (frame->region)
		frame->end = time;
	if (frame->region && nesting->names)
		nesting_count_region(nesting, frame->name, -1);
	return frame;
}

/* Ends the innermost frame if the event lies outside it; else NULL. A `leave` lies inside its own region. */
static inline void *nesting_end_before(struct nesting *nesting, const struct event *event)
{
	const struct nested *frame = nesting_innermost(nesting);
	if (!frame)
		return NULL;
	bool over = !frame->region && (frame->end <= event->time || !frame->holds ||
				       (event->kind == KIND_CALL && frame->end < event_end(event)));
	if (!over && event->kind == KIND_LEAVE && !(frame->region && frame->name == event->name))
		over = nesting_has_region(nesting, event->name);
	return over ? nesting_end(nesting, event->time) : NULL;
}

/* Ends the region of a `leave`, and whatever is still open inside it. NULL if the `leave` is stray. */
static inline void *nesting_leave(struct nesting *nesting, const struct event *leave)
{
	while (nesting_end_before(nesting, leave))
		continue;
	const struct nested *frame = nesting_innermost(nesting);
	return frame && frame->region && frame->name == leave->name ? nesting_end(nesting, leave->time) : NULL;
}
