#include "filters/model/spans.h"

#include <stdlib.h>

#include "monitor/base/decimal.h"
#include "monitor/trace/scan.h"

#define SPAN_KINDS (KIND_BIT(KIND_CALL) | KIND_BIT(KIND_FLUSH) | KIND_BIT(KIND_ENTER) | KIND_BIT(KIND_LEAVE))

struct walk {
	const struct span_visitor *visitor;
	int64_t from, until; /* the window, cut to the thread's life */
	int64_t window_from;
	int64_t in_calls_until;
	struct nesting spans;
};

static int by_thread(const void *thread, const void *track)
{
	return ORDER(*(const int32_t *)thread, ((const struct track *)track)->thread);
}

int64_t track_of(const struct trace *trace, int32_t number, int32_t thread)
{
	const struct node *node = trace_node(trace, number);
	const struct track *track =
		node ? bsearch(&thread, node->tracks, node->track_count, sizeof *track, by_thread) : NULL;
	return track ? track - trace->tracks : NONE;
}

static void tell_close(struct walk *walk, const struct span *span)
{
	struct span *outer = nesting_innermost(&walk->spans);
	if (outer && span->event.kind != KIND_FLUSH)
		outer->inner = capped_sum(outer->inner, span->time);
	if (walk->visitor->close)
		walk->visitor->close(walk->visitor->context, span, outer);
}

static void close_span(struct walk *walk, struct span *span, bool never_left)
{
	if (span->nested.region) {
		span->end = GREATER(span->start, LESSER(span->nested.end, walk->until));
		span->time = span->end - span->start;
		span->never_left = never_left;
	}
	tell_close(walk, span);
}

static void measure_call(struct walk *walk, struct span *span)
{
	const struct event *event = &span->event;
	int64_t extent = event->dur;
	if (event->attrs) {
		span->calls = GREATER(1, attrs_number(event, ATTR_REPEAT, 1));
		if (span->calls > 1)
			extent = GREATER(extent, LESSER(attrs_number(event, ATTR_OVER, 0), TIME_MAX - 1));
	}
	span->end = GREATER(span->start, LESSER(event->time + extent, walk->until));
	span->time = span->end - span->start;
	span->outermost = GREATER(span->start, walk->in_calls_until);
	if (span->calls == 1)
		walk->in_calls_until = GREATER(walk->in_calls_until, span->end);
	if (extent > event->dur)
		span->time = span->time == extent ? event->dur
						  : (int64_t)((double)span->time * (double)event->dur / (double)extent);
}

static void open_span(struct walk *walk, const struct event *event)
{
	size_t depth = nesting_depth(&walk->spans);
	struct span *span = NESTING_OPEN(&walk->spans, struct span, event);
	const struct span *outer = depth ? span - 1 : NULL;
	*span = (struct span){span->nested, *event, GREATER(event->time, walk->from), .calls = 1, .depth = depth};
	if (span->nested.region)
		span->calls = event_repeat(event);
	else
		measure_call(walk, span);
	if (walk->visitor->open)
		walk->visitor->open(walk->visitor->context, span, outer);
}

/* Its time may reach back beyond the thread's first line, and only a window cuts it. */
static void take_stray(struct walk *walk, const struct event *leave)
{
	struct event enter = *leave;
	enter.kind = KIND_ENTER;
	enter.time = GREATER(leave->time - leave->dur, 0);
	enter.dur = 0;
	open_span(walk, &enter);
	struct span *span = nesting_end(&walk->spans, leave->time);
	span->stray = true;
	span->end = leave->time;
	span->time = walk->window_from ? LESSER(leave->dur, leave->time - walk->window_from) : leave->dur;
	tell_close(walk, span);
}

static void take(struct walk *walk, const struct event *event)
{
	if (!(SPAN_KINDS & KIND_BIT(event->kind))) {
		if (event->kind != KIND_DEF && walk->visitor->moment)
			walk->visitor->moment(walk->visitor->context, event);
		return;
	}
	struct span *span;
	while ((span = nesting_end_before(&walk->spans, event)))
		close_span(walk, span, false);
	if (event->kind != KIND_LEAVE)
		open_span(walk, event);
	else if ((span = nesting_leave(&walk->spans, event)))
		close_span(walk, span, false);
	else
		take_stray(walk, event);
}

static int keep_open_span(const struct event *event, void *earlier)
{
	if (SPAN_KINDS & KIND_BIT(event->kind))
		*BUFFER_PUSH((struct buffer *)earlier, struct event) = *event;
	return 0;
}

static bool wants_more(const struct span_visitor *visitor)
{
	return !visitor->enough || !*visitor->enough;
}

int spans_walk(struct trace *trace, const struct node *node, int64_t from, int64_t until,
	       const struct span_visitor *visitor)
{
	struct buffer earlier = {0};
	if (from > node->start && scan_context(trace, node, from, keep_open_span, &earlier) < 0) {
		buffer_free(&earlier);
		return -1;
	}
	struct scan *scan = scan_open(trace, (struct selection){.node = node,
								.kinds = visitor->moment ? 0 : SPAN_KINDS,
								.from = from,
								.until = until < trace->end ? until : 0,
								.by_thread = true});
	struct walk walk = {.visitor = visitor, .window_from = from};
	const struct event *event = scan_next(scan), *missed = BUFFER_ITEMS(&earlier, struct event);
	size_t missed_count = BUFFER_COUNT(&earlier, struct event);
	for (const struct track *track = node->tracks; track < node->tracks + node->track_count; track++) {
		walk.from = GREATER(thread_start(node, track), from);
		walk.until = LESSER(thread_end(node, track), until);
		walk.in_calls_until = 0;
		bool lives = walk.from <= walk.until;
		if (lives && visitor->thread)
			visitor->thread(visitor->context, track, walk.from, walk.until);
		for (; missed_count && missed->thread == track->thread; missed++, missed_count--)
			if (lives)
				take(&walk, missed);
		for (; event && event->thread == track->thread && wants_more(visitor); event = scan_next(scan))
			take(&walk, event);
		for (struct span *span; (span = nesting_end(&walk.spans, walk.until));)
			close_span(&walk, span, true);
	}
	nesting_free(&walk.spans);
	buffer_free(&earlier);
	return scan_close(scan);
}
