/* time/A-B/. Each call and region is cut at the edges, so that the windows of a partition add up exactly. */

#include "filters/model/cut.h"
#include "filters/model/gaps.h"
#include "filters/model/spans.h"
#include "filters/model/wildcards.h"
#include "filters/views/by_node.h"
#include "filters/views/edge.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

struct window_region {
	struct nested nested; /* as its `enter` was written */
	const struct word *site;
};

struct nest {
	uint64_t key; /* node and thread */
	struct nesting regions;
};

struct cutter {
	struct trace *trace;
	struct writer *writer;
	struct window whole;
	struct window window; /* that of the node at hand */
	line_hook *hook;
	void *context;
	struct map nests;
	struct edge *edge;
	int (*step)(struct cutter *, const struct node *);
	struct buffer open; /* of struct event: the calls and regions that the window starts in */
};

static void turn_to(struct cutter *cutter, int32_t node)
{
	cutter->window = window_on(cutter->whole, cutter->trace, node);
}

static int write_line(struct cutter *cutter, const struct event *line)
{
	int verdict = cutter->hook ? cutter->hook(cutter->context, cutter->writer, line) : 0;
	return verdict ? LESSER(verdict, 0) : writer_add(cutter->writer, line);
}

static struct nesting *open_regions(struct cutter *cutter, int32_t node, int32_t thread)
{
	uint64_t key = (uint64_t)node << 32 | (uint32_t)thread;
	return &((struct nest *)map_get(&cutter->nests, &key))->regions;
}

/* A line that stands for many calls gives each window a share of them, as of its time. */
static void clip_repeats(struct event *part, const struct event *whole, int64_t until)
{
	int64_t repeat = attrs_number(whole, ATTR_REPEAT, 1), before = part->time - whole->time;
	int64_t over = LESSER(GREATER(attrs_number(whole, ATTR_OVER, 0), whole->dur), TIME_MAX);
	if (attrs_has(whole, ATTR_OVER) && (before || over > until - whole->time))
		attrs_set_number(part, ATTR_OVER, LESSER(over - before, until - part->time));
	if (repeat <= 1 || part->dur == whole->dur)
		return;
	int64_t calls = time_share(repeat, before + part->dur, whole->dur) - time_share(repeat, before, whole->dur);
	attrs_set_number(part, ATTR_REPEAT, GREATER(calls, 1));
	attrs_set_number(part, ATTR_MIN, LESSER(attrs_number(whole, ATTR_MIN, 0), part->dur));
	attrs_set_number(part, ATTR_MAX, LESSER(attrs_number(whole, ATTR_MAX, TIME_MAX), part->dur));
}

static struct event clip_call(const struct event *whole, struct window window)
{
	struct event part = *whole;
	part.time = GREATER(whole->time, window.from);
	part.dur = LESSER(event_end(whole), window.until) - part.time;
	if (part.time > whole->time)
		part.bytes = NONE;
	if (whole->attrs)
		clip_repeats(&part, whole, window.until);
	if (part.dur < whole->dur)
		attrs_set_number(&part, ATTR_CUT, 1);
	return part;
}

static struct event clip_enter(struct cutter *cutter, struct event enter)
{
	if (enter.time < cutter->window.from) {
		enter.time = cutter->window.from;
		attrs_set_number(&enter, ATTR_CUT, 1);
	}
	NESTING_OPEN(open_regions(cutter, enter.node, enter.thread), struct window_region, &enter)->site = enter.site;
	return enter;
}

static struct event clip_leave(struct cutter *cutter, struct event leave)
{
	nesting_leave(open_regions(cutter, leave.node, leave.thread), &leave);
	if (leave.time - leave.dur < cutter->window.from && cutter->window.from > 0) {
		leave.dur = leave.time - cutter->window.from;
		attrs_set_number(&leave, ATTR_CUT, 1);
	}
	return leave;
}

static int put(struct cutter *cutter, const struct event *event)
{
	struct event part = *event;
	turn_to(cutter, event->node);
	if (event->kind == KIND_CALL || event->kind == KIND_FLUSH)
		part = clip_call(event, cutter->window);
	else if (event->kind == KIND_ENTER)
		part = clip_enter(cutter, part);
	else if (event->kind == KIND_LEAVE)
		part = clip_leave(cutter, part);
	else if (event_defines_cut(event))
		return 0;
	part.time = GREATER(part.time, cutter->window.from);
	return write_line(cutter, &part);
}

/* A region that was never left ends with its thread, and a thread that has ended is no part of the window. */
static bool thread_lives_on(const struct cutter *cutter, const struct event *event)
{
	const struct trace *trace = cutter->trace;
	const struct track *track = &trace->tracks[track_of(trace, event->node, event->thread)];
	return thread_end(trace_node(trace, event->node), track) >= cutter->window.from;
}

static int carry_in(const struct event *event, void *context)
{
	struct cutter *cutter = context;
	bool lasting = event->kind == KIND_DEF && !event_defines(event, "access") &&
		       !event_defines(event, "exposure") && !event_defines(event, "end");
	bool open = event->kind == KIND_CALL || event->kind == KIND_FLUSH || event->kind == KIND_ENTER;
	bool of_thread = open || event_defines(event, "track") || event_defines(event, "affinity");
	if (of_thread ? !thread_lives_on(cutter, event) : !lasting)
		return 0;
	edge_carry(cutter->edge, event);
	if (open)
		*BUFFER_PUSH(&cutter->open, struct event) = *event;
	return open ? 0 : put(cutter, event);
}

static bool node_lives_in(const struct node *node, struct window window)
{
	return node->start < window.until && node->end >= window.from;
}

/* 1 if MPI_Pcontrol has the node's recording off at that time, else 0; or -1. No index tells, so this reads its calls.
 */
static int is_paused_at(struct trace *trace, const struct node *node, int64_t time)
{
	if (node->start >= time || !trace_fact(trace, "paused"))
		return 0;
	bool paused = false;
	struct selection earlier = {node, KIND_BIT(KIND_CALL) | KIND_BIT(KIND_DEF) | KIND_BIT(KIND_GAP), .until = time,
				    .quiet = true};
	struct scan *scan = scan_open(trace, earlier);
	for (const struct event *event; (event = scan_next(scan));)
		paused = paused_after(event, paused);
	return scan_close(scan) < 0 ? -1 : paused;
}

static int open_node(struct cutter *cutter, const struct node *node)
{
	int64_t from = cutter->window.from;
	struct event cut = event_definition("cut", node->number, node->tracks->thread, GREATER(from, node->start));
	int paused = is_paused_at(cutter->trace, node, from + (from == node->start));
	if (paused > 0)
		attrs_set_number(&cut, ATTR_LEVEL, 0);
	if (paused < 0 || write_line(cutter, &cut) < 0)
		return -1;
	return node->start < from ? scan_context(cutter->trace, node, from, carry_in, cutter) : 0;
}

static int leave_regions(struct cutter *cutter, const struct node *node, const struct track *track)
{
	struct nesting *regions = open_regions(cutter, track->node, track->thread);
	if (thread_end(node, track) < cutter->window.until)
		return 0;
	for (const struct window_region *region; (region = nesting_end(regions, cutter->window.until));) {
		struct event leave = event_blank(KIND_LEAVE, track->node, cutter->window.until);
		leave.thread = track->thread;
		leave.name = region->nested.name;
		leave.site = region->site;
		leave.dur = leave.time - region->nested.start;
		attrs_set_number(&leave, ATTR_CUT, 1);
		if (write_line(cutter, &leave) < 0)
			return -1;
	}
	return 0;
}

/* Only the node's end tells whether its threads lacked cores, and without that their waits would mislead. */
static int copy_usage(struct trace *trace, const struct node *node, struct event *end)
{
	static const char *const keys[] = {ATTR_USER,	 ATTR_SYSTEM, ATTR_RUNQUEUE,
					   ATTR_ELAPSED, ATTR_CORES,  ATTR_THREADS_RUNQUEUE};
	if (node->track_count == 1)
		return 0;
	struct scan *scan = scan_open(
		trace, (struct selection){node, KIND_BIT(KIND_DEF), .from = node->tracks->end, .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		if (event_defines(event, "end") && attrs_has(event, ATTR_CORES))
			for (size_t i = 0; i < COUNT(keys); i++)
				attrs_set_number(end, keys[i], attrs_number(event, keys[i], 0));
	return scan_close(scan);
}

static int close_node(struct cutter *cutter, const struct node *node)
{
	if (node->end < cutter->window.until)
		return 0;
	for (size_t i = 0; i < node->track_count; i++)
		if (leave_regions(cutter, node, &node->tracks[i]) < 0)
			return -1;
	struct event end = event_definition("end", node->number, node->tracks->thread, cutter->window.until);
	return copy_usage(cutter->trace, node, &end) ?: write_line(cutter, &end);
}

static int take_step(const struct node *node, struct writer *branch, void *context)
{
	struct cutter *cutter = context;
	cutter->writer = branch;
	turn_to(cutter, node->number);
	return node_lives_in(node, cutter->window) ? cutter->step(cutter, node) : 0;
}

static int each_node(struct cutter *cutter, int (*step)(struct cutter *, const struct node *))
{
	struct writer *whole = cutter->writer;
	cutter->step = step;
	int result = write_by_node(cutter->trace, whole, take_step, cutter);
	cutter->writer = whole;
	return result;
}

/* They go on each node's first thread, which keeps them in order. */
static int put_edge(struct cutter *cutter, int (*add_lines)(struct edge *, struct buffer *))
{
	struct buffer lines = {0};
	int result = add_lines(cutter->edge, &lines);
	BUFFER_EACH (&lines, struct event, line) {
		const struct node *node = trace_node(cutter->trace, line->node);
		turn_to(cutter, line->node);
		if (result < 0 || !node || !node_lives_in(node, cutter->window))
			continue;
		line->thread = node->tracks->thread;
		line->time = GREATER(line->time, node->start);
		result = put(cutter, line);
	}
	buffer_free(&lines);
	return result;
}

/* After the edge's lines, since a blocking receive that is open was posted after those. */
static int put_open(struct cutter *cutter)
{
	BUFFER_EACH (&cutter->open, struct event, event)
		if (put(cutter, event) < 0)
			return -1;
	return 0;
}

static int copy_inside(struct cutter *cutter, const struct node *node)
{
	struct selection inside = {node, .from = cutter->window.from, .until = cutter->window.until, .quiet = true};
	struct scan *scan = scan_open(cutter->trace, inside);
	int result = 0;
	for (const struct event *event; result == 0 && (event = scan_next(scan));) {
		struct event line = *event;
		result = wildcards_fill_in(cutter->trace, &line) < 0 ? -1 : put(cutter, &line);
		edge_follow(cutter->edge, &line);
	}
	return scan_close(scan) | result;
}

int window_cut(struct trace *trace, struct window window, const char *title, struct writer *writer, line_hook *hook,
	       void *context)
{
	struct cutter cutter = {trace, writer, window, window, hook, context, .nests = MAP_OF(struct nest)};
	if (writer_inherit(writer, trace) < 0 || !(cutter.edge = edge_find(trace, window)))
		return -1;
	const char *outer = trace_fact(trace, "window");
	writer_fact(writer, "window", "%s%s%s", title, outer ? " within " : "", outer ?: "");
	bool failed = each_node(&cutter, open_node) < 0 || put_edge(&cutter, edge_opening_lines) < 0 ||
		      put_open(&cutter) < 0 || each_node(&cutter, copy_inside) < 0 ||
		      put_edge(&cutter, edge_closing_lines) < 0 || each_node(&cutter, close_node) < 0;
	edge_free(cutter.edge);
	buffer_free(&cutter.open);
	MAP_EACH (&cutter.nests, struct nest, nest)
		nesting_free(&nest->regions);
	map_free(&cutter.nests);
	return failed ? -1 : 0;
}

int window_view(struct trace *trace, const char *argument, struct writer *writer)
{
	struct window window;
	const struct gaps *gaps = window_parse(trace, argument, &window) < 0 ? NULL : gaps_of(trace);
	if (!gaps)
		return -1;
	struct period period = gaps_around(gaps, (struct period){window.from, window.until});
	bool is_moved = period.from != window.from || period.until != window.until;
	const char *title = is_moved ? word_format("%s, widened to the edges of gaps", argument)->text : argument;
	return window_cut(trace, (struct window){period.from, period.until, NULL}, title, writer, NULL, NULL);
}
