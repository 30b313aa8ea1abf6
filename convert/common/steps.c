#include "convert/common/steps.h"

#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/spans.h"
#include "monitor/base/heap.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

#define CALL_PARTS \
	(KIND_BIT(KIND_SEND) | KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_COLL) | \
	 KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC) | KIND_BIT(KIND_IO))

/* An alarm is a moment at which a track's slices may be over, ranked by the track. With this bit its node is over. */
#define NODE_ENDS (1ULL << 63)

/* Its slice may have ended already, with a call that it would have outlasted. */
struct slice_region {
	struct nested nested;
	size_t depth; /* of its slice */
};

struct steps_walk {
	struct trace *trace;
	int (*visit)(void *, const struct export_step *);
	void *context;
	struct buffer *stacks;	 /* of struct open_slice, one for each track */
	struct nesting *regions; /* likewise */
	bool *born;		 /* by the first track of each node */
	struct buffer alarms;	 /* a heap */
	int result;
};

static struct open_slice *innermost(const struct steps_walk *walk, size_t track)
{
	size_t depth = BUFFER_COUNT(&walk->stacks[track], struct open_slice);
	return depth ? BUFFER_ITEMS(&walk->stacks[track], struct open_slice) + depth - 1 : NULL;
}

static void tell(struct steps_walk *walk, size_t track, struct export_step step)
{
	step.track = track;
	step.node = walk->trace->tracks[track].node;
	step.thread = walk->trace->tracks[track].thread;
	step.slice = innermost(walk, track);
	if (walk->result == 0)
		walk->result = walk->visit(walk->context, &step);
}

static void end_slice(struct steps_walk *walk, size_t track, int64_t time, const struct event *leave)
{
	tell(walk, track, (struct export_step){STEP_END, time, .line = leave});
	walk->stacks[track].length -= sizeof(struct open_slice);
}

static void end_slices_until(struct steps_walk *walk, size_t track, int64_t time)
{
	for (const struct open_slice *slice; (slice = innermost(walk, track)) && slice->limit <= time;)
		end_slice(walk, track, slice->limit, NULL);
}

static void ring_alarms_before(struct steps_walk *walk, int64_t time)
{
	while (heap_first(&walk->alarms).time < time) {
		struct heap_item alarm = heap_pop(&walk->alarms);
		size_t track = alarm.rank & ~NODE_ENDS;
		const struct node *node =
			alarm.rank & NODE_ENDS ? trace_node(walk->trace, walk->trace->tracks[track].node) : NULL;
		for (size_t i = 0; i < (node ? node->track_count : 1); i++)
			end_slices_until(walk, track + i, alarm.time);
		if (node)
			tell(walk, track, (struct export_step){.type = STEP_NODE_END, .time = alarm.time});
	}
}

static void begin_slice(struct steps_walk *walk, const struct node *node, size_t track, const struct event *line)
{
	/* Calls that end at this very moment are over. Regions are not: a `leave` may still come. */
	const struct open_slice *outer;
	while ((outer = innermost(walk, track)) && outer->line.kind != KIND_ENTER && outer->limit <= line->time)
		end_slice(walk, track, line->time, NULL);
	struct open_slice slice = {*line, outer ? outer->limit : thread_end(node, &walk->trace->tracks[track]),
				   outer ? outer->depth + 1 : 0};
	if (line->kind == KIND_ENTER) {
		NESTING_OPEN(&walk->regions[track], struct slice_region, line)->depth = slice.depth;
	} else {
		int64_t length = GREATER(attrs_number(line, ATTR_OVER, 0), line->dur);
		slice.limit = line->time + LESSER(length, slice.limit - line->time);
		heap_push(&walk->alarms, (struct heap_item){slice.limit, track});
	}
	*BUFFER_PUSH(&walk->stacks[track], struct open_slice) = slice;
	tell(walk, track, (struct export_step){STEP_BEGIN, line->time, .line = line});
}

static bool leave_region(struct steps_walk *walk, size_t track, const struct event *leave)
{
	const struct slice_region *left = nesting_leave(&walk->regions[track], leave);
	const struct open_slice *slices = BUFFER_ITEMS(&walk->stacks[track], struct open_slice),
				*top = innermost(walk, track);
	if (!left || !top || top->depth < left->depth || slices[left->depth].line.kind != KIND_ENTER ||
	    slices[left->depth].line.time != left->nested.start)
		return false;
	for (size_t inside = top->depth - left->depth; inside; inside--)
		end_slice(walk, track, leave->time, NULL);
	end_slice(walk, track, leave->time, leave);
	return true;
}

static void take_line(struct steps_walk *walk, size_t track, const struct event *line, const struct message *message)
{
	/* An inner call may end at the moment at which the outer one completes something. */
	const struct open_slice *slice;
	while ((KIND_BIT(line->kind) & CALL_PARTS) && line->name && (slice = innermost(walk, track)) &&
	       slice->line.kind != KIND_ENTER && slice->limit <= line->time && slice->line.name != line->name)
		end_slice(walk, track, line->time, NULL);
	bool paired = message && !message->unmatched && line->kind != KIND_POST;
	tell(walk, track,
	     (struct export_step){STEP_LINE, line->time, .line = line, .message = paired ? message : NULL});
}

static void start_node(struct steps_walk *walk, const struct node *node, int64_t time)
{
	size_t track = (size_t)(node->tracks - walk->trace->tracks);
	if (walk->born[track])
		return;
	walk->born[track] = true;
	heap_push(&walk->alarms, (struct heap_item){node->end, NODE_ENDS | track});
	for (size_t i = 1; i < node->track_count; i++)
		heap_push(&walk->alarms, (struct heap_item){thread_end(node, &node->tracks[i]), track + i});
	tell(walk, track, (struct export_step){.type = STEP_NODE_START, .time = time});
}

static void end_track(struct steps_walk *walk, size_t track)
{
	ring_alarms_before(walk, INT64_MAX);
	end_slices_until(walk, track, INT64_MAX);
	buffer_free(&walk->stacks[track]);
}

static void walk_lines(struct steps_walk *walk, enum step_order order, struct scan *scan, struct matcher *matcher)
{
	size_t latest = 0;
	for (const struct event *line; walk->result == 0 && (line = scan_next(scan));) {
		const struct node *node = trace_node(walk->trace, line->node);
		size_t track = (size_t)track_of(walk->trace, line->node, line->thread);
		if (order == STEPS_BY_THREAD && track != latest)
			end_track(walk, latest);
		latest = track;
		ring_alarms_before(walk, line->time);
		if (order != STEPS_BY_THREAD)
			start_node(walk, node, line->time);
		const struct message *message = matcher ? matcher_take(matcher, line) : NULL;
		if (line->kind == KIND_CALL || line->kind == KIND_FLUSH || line->kind == KIND_ENTER)
			begin_slice(walk, node, track, line);
		else if (line->kind == KIND_LEAVE ? !leave_region(walk, track, line) : !event_defines(line, "path"))
			take_line(walk, track, line, message);
	}
	if (walk->trace->track_count)
		end_track(walk, latest);
}

int steps_walk(struct trace *trace, enum step_order order, int (*visit)(void *, const struct export_step *),
	       void *context)
{
	struct matcher *matcher = order == STEPS_MATCHED ? matcher_open(trace, 0, true) : NULL;
	if (order == STEPS_MATCHED && !matcher)
		return -1;
	struct steps_walk walk = {.trace = trace,
				  .visit = visit,
				  .context = context,
				  .stacks = allocate(trace->track_count, sizeof *walk.stacks),
				  .regions = allocate(trace->track_count, sizeof *walk.regions),
				  .born = allocate(trace->track_count, sizeof *walk.born)};
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = order == STEPS_BY_THREAD});
	walk_lines(&walk, order, scan, matcher);
	int result = walk.result | scan_close(scan) | (matcher ? matcher_close(matcher) : 0);
	for (size_t track = 0; track < trace->track_count; track++) {
		buffer_free(&walk.stacks[track]);
		nesting_free(&walk.regions[track]);
	}
	free(walk.stacks);
	free(walk.regions);
	free(walk.born);
	buffer_free(&walk.alarms);
	return result;
}
