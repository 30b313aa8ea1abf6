#include "filters/views/edge.h"

#include <stdlib.h>

#include "filters/views/flights.h"
#include "filters/views/rounds.h"
#include "monitor/trace/scan.h"

/* Events before the window, besides as many as it holds: up to so many are counted, and otherwise so many are read. */
enum { COUNTED_MAX = 1 << 19, STRETCH = 1 << 17 };

#define REQUEST_KINDS (KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE))

struct edge {
	bool counted;
	struct flights *flights;
	struct rounds *rounds;
	struct buffer posts;
};

/* An estimate from the index. */
static double strand_events_before(const struct strand *strand, int64_t time)
{
	const struct chunk *low = strand->chunks, *high = low + strand->chunk_count - 1;
	while (low < high) {
		const struct chunk *middle = low + (high - low) / 2;
		if (middle->last < time)
			low = middle + 1;
		else
			high = middle;
	}
	double part = (double)(time - low->first) / (double)(low->last - low->first + 1);
	return (double)low->ordinal + low->rows * LESSER(GREATER(part, 0), 1);
}

static double events_before(const struct trace *trace, int64_t time)
{
	double events = 0;
	for (size_t i = 0; i < trace->strand_count; i++)
		events += strand_events_before(&trace->strands[i], time);
	return events;
}

/* The start of a stretch that costs as much as the window and a little more, or 0 if it reaches the trace's start. */
static int64_t look_back_time(const struct trace *trace, struct window window)
{
	double before = events_before(trace, window.from), inside = events_before(trace, window.until) - before;
	if (before <= inside + COUNTED_MAX)
		return 0;
	double skipped = before - inside - STRETCH;
	int64_t low = 0, high = window.from;
	while (high - low > 1) {
		int64_t middle = low + (high - low) / 2;
		*(events_before(trace, middle) <= skipped ? &low : &high) = middle;
	}
	return low > trace->start ? low : 0;
}

static int count(struct edge *edge, struct trace *trace, struct window window, int64_t stretch_start)
{
	struct selection selection = {.kinds = REQUEST_KINDS | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL),
				      .from = stretch_start,
				      .until = edge->counted ? window.from : window.until};
	if (!edge->counted && (trace->kinds & KIND_BIT(KIND_COLL)))
		selection.kinds |= KIND_BIT(KIND_CALL);
	struct scan *scan = scan_open(trace, selection);
	const struct event *event = scan_next(scan);
	for (; event && event->time < window.from; event = scan_next(scan))
		if (event->kind == KIND_CALL || event->kind == KIND_COLL)
			rounds_count(edge->rounds, event);
		else
			flights_count(edge->flights, event);
	flights_reach_edge(edge->flights);
	for (; event; event = scan_next(scan))
		if (event->kind == KIND_SEND || event->kind == KIND_RECV)
			flights_infer(edge->flights, event);
	return scan_close(scan);
}

static int offer_receives(struct flights *flights, struct trace *trace, struct window window)
{
	struct selection selection = {.kinds = REQUEST_KINDS, .from = window.from, .until = window.until};
	struct scan *scan = scan_open(trace, selection);
	for (const struct event *event; (event = scan_next(scan));)
		flights_offer(flights, event);
	return scan_close(scan);
}

static int survey(struct edge *edge, struct trace *trace, struct window window, int64_t stretch_start)
{
	if (count(edge, trace, window, stretch_start) < 0 ||
	    (flights_any(edge->flights) && offer_receives(edge->flights, trace, window) < 0))
		return -1;
	flights_choose(edge->flights, &edge->posts);
	return 0;
}

struct edge *edge_find(struct trace *trace, struct window window)
{
	bool inner = window.from > trace->start && window.from <= trace->end;
	int64_t stretch_start = inner ? look_back_time(trace, window) : 0;
	struct edge *edge = allocate(1, sizeof *edge);
	edge->counted = stretch_start == 0;
	edge->flights = flights_open(trace, edge->counted);
	edge->rounds = rounds_open(edge->counted);
	if (!inner || survey(edge, trace, window, stretch_start) == 0)
		return edge;
	edge_free(edge);
	return NULL;
}

bool edge_is_counted(const struct edge *edge)
{
	return edge->counted;
}

const struct buffer *edge_open_posts(const struct edge *edge)
{
	return &edge->posts;
}

bool edge_crosses(struct edge *edge, const struct event *event)
{
	if (event->kind == KIND_COLL)
		return rounds_cross(edge->rounds, event);
	return (KIND_BIT(event->kind) & (REQUEST_KINDS | KIND_BIT(KIND_SEND))) && flights_cross(edge->flights, event);
}

void edge_free(struct edge *edge)
{
	flights_close(edge->flights);
	rounds_close(edge->rounds);
	buffer_free(&edge->posts);
	free(edge);
}
