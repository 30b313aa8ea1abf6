#include "filters/spans.h"

#include <stdlib.h>

#include "monitor/trace/attrs.h"
#include "monitor/trace/scan.h"

#define SPAN_KINDS (KIND_BIT(KIND_CALL) | KIND_BIT(KIND_FLUSH) | KIND_BIT(KIND_ENTER) | KIND_BIT(KIND_LEAVE))

struct walk {
	const struct span_visitor *visitor;
	int64_t from, until; /* the window, cut to the thread's life */
	struct buffer stack; /* of struct span */
	size_t regions;	     /* on the stack */
};

static int by_thread(const void *thread, const void *strand)
{
	return ORDER(*(const int32_t *)thread, ((const struct strand *)strand)->thread);
}

int64_t lane_of(const struct trace *trace, int32_t number, int32_t thread)
{
	const struct node *node = trace_node(trace, number);
	const struct strand *strand =
		node ? bsearch(&thread, node->strands, node->strand_count, sizeof *strand, by_thread) : NULL;
	return strand ? strand - trace->strands : NONE;
}

static struct span *innermost(const struct walk *walk)
{
	return walk->stack.length ? (struct span *)(void *)(walk->stack.data + walk->stack.length) - 1 : NULL;
}

static void close_span(struct walk *walk, int64_t now, bool never_left)
{
	struct span *span = innermost(walk);
	walk->stack.length -= sizeof *span;
	if (span->event.kind == KIND_ENTER) {
		walk->regions--;
		span->end = GREATER(span->start, LESSER(now, walk->until));
		span->time = span->end - span->start;
		span->never_left = never_left;
	}
	if (walk->visitor->close)
		walk->visitor->close(walk->visitor->context, span, innermost(walk));
}

static void measure_call(const struct walk *walk, struct span *span)
{
	const struct event *event = &span->event;
	int64_t extent = event->dur;
	if (event->attrs) {
		span->calls = GREATER(1, attrs_number(event, "repeat", 1));
		if (span->calls > 1)
			extent = GREATER(extent, LESSER(attrs_number(event, "over", 0), TIME_MAX - 1));
	}
	span->end = GREATER(span->start, LESSER(event->time + extent, walk->until));
	span->time = span->end - span->start;
	if (extent > event->dur)
		span->time = span->time == extent ? event->dur
						  : (int64_t)((double)span->time * (double)event->dur / (double)extent);
}

static void open_span(struct walk *walk, const struct event *event)
{
	struct span *span = BUFFER_PUSH(&walk->stack, struct span);
	span->depth = BUFFER_COUNT(&walk->stack, struct span) - 1;
	const struct span *outer = span->depth ? span - 1 : NULL;
	span->event = *event;
	span->start = GREATER(event->time, walk->from);
	span->calls = 1;
	span->in_call = outer && (outer->in_call || outer->event.kind != KIND_ENTER);
	if (event->kind == KIND_ENTER)
		walk->regions++;
	else
		measure_call(walk, span);
	if (walk->visitor->open)
		walk->visitor->open(walk->visitor->context, span, outer);
}

/* A line that stands for many calls holds nothing: what comes during it lies in one of its gaps. */
static bool is_over(const struct span *span, int64_t now)
{
	return span && span->event.kind != KIND_ENTER && (event_end(&span->event) <= now || span->calls > 1);
}

static void leave_region(struct walk *walk, int64_t now)
{
	for (size_t open = walk->regions; open && walk->regions == open;)
		close_span(walk, now, false);
}

static void take(struct walk *walk, const struct event *event)
{
	if (!(SPAN_KINDS & KIND_BIT(event->kind))) {
		if (event->kind != KIND_DEF && walk->visitor->moment)
			walk->visitor->moment(walk->visitor->context, event);
		return;
	}
	while (is_over(innermost(walk), event->time))
		close_span(walk, event->time, false);
	if (event->kind == KIND_LEAVE)
		leave_region(walk, event->time);
	else
		open_span(walk, event);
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
	struct walk walk = {.visitor = visitor};
	const struct event *event = scan_next(scan), *missed = BUFFER_ITEMS(&earlier, struct event);
	size_t missed_count = BUFFER_COUNT(&earlier, struct event);
	for (const struct strand *strand = node->strands; strand < node->strands + node->strand_count; strand++) {
		walk.from = GREATER(thread_start(node, strand), from);
		walk.until = LESSER(thread_end(node, strand), until);
		bool lives = walk.from <= walk.until;
		if (lives && visitor->thread)
			visitor->thread(visitor->context, strand, walk.from, walk.until);
		for (; missed_count && missed->thread == strand->thread; missed++, missed_count--)
			if (lives)
				take(&walk, missed);
		for (; event && event->thread == strand->thread && wants_more(visitor); event = scan_next(scan))
			take(&walk, event);
		while (innermost(&walk))
			close_span(&walk, walk.until, true);
	}
	buffer_free(&walk.stack);
	buffer_free(&earlier);
	return scan_close(scan);
}
