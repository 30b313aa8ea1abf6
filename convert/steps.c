#include "convert/steps.h"

#include <stdlib.h>

#include "filters/spans.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/scan.h"

#define CALL_PARTS \
	(KIND_BIT(KIND_SEND) | KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_COLL) | \
	 KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC) | KIND_BIT(KIND_IO))

/* A moment at which a lane's slices may be over, or at which its node is. */
struct alarm {
	int64_t time;
	bool node_ends;
	size_t lane;
};

/* Its slice may have ended already, with a call that it would have outlasted. */
struct region {
	struct nested nested;
	size_t depth; /* of its slice */
};

struct walk {
	struct trace *trace;
	int (*visit)(void *, const struct step *);
	void *context;
	struct buffer *stacks;	 /* of struct slice, one for each lane */
	struct nesting *regions; /* likewise */
	bool *born;		 /* by the first lane of each node */
	struct buffer alarms;	 /* a heap */
	int result;
};

static bool rings_first(const struct alarm *a, const struct alarm *b)
{
	return (ORDER(a->time, b->time) ?: ORDER(a->node_ends, b->node_ends) ?: ORDER(a->lane, b->lane)) < 0;
}

static void set_alarm(struct walk *walk, struct alarm alarm)
{
	size_t at = BUFFER_COUNT(&walk->alarms, struct alarm);
	BUFFER_PUSH(&walk->alarms, struct alarm);
	struct alarm *heap = BUFFER_ITEMS(&walk->alarms, struct alarm);
	for (; at && rings_first(&alarm, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = alarm;
}

static struct alarm take_alarm(struct walk *walk)
{
	walk->alarms.length -= sizeof(struct alarm);
	size_t count = BUFFER_COUNT(&walk->alarms, struct alarm), at = 0;
	struct alarm *heap = BUFFER_ITEMS(&walk->alarms, struct alarm), first = heap[0], last = heap[count];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && rings_first(&heap[child + 1], &heap[child]);
		if (!rings_first(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

static struct slice *innermost(const struct walk *walk, size_t lane)
{
	size_t depth = BUFFER_COUNT(&walk->stacks[lane], struct slice);
	return depth ? BUFFER_ITEMS(&walk->stacks[lane], struct slice) + depth - 1 : NULL;
}

static void tell(struct walk *walk, size_t lane, struct step step)
{
	step.lane = lane;
	step.node = walk->trace->strands[lane].node;
	step.thread = walk->trace->strands[lane].thread;
	step.slice = innermost(walk, lane);
	if (walk->result == 0)
		walk->result = walk->visit(walk->context, &step);
}

static void end_slice(struct walk *walk, size_t lane, int64_t time, const struct event *leave)
{
	tell(walk, lane, (struct step){STEP_END, time, .line = leave});
	walk->stacks[lane].length -= sizeof(struct slice);
}

static void end_slices_until(struct walk *walk, size_t lane, int64_t time)
{
	for (const struct slice *slice; (slice = innermost(walk, lane)) && slice->limit <= time;)
		end_slice(walk, lane, slice->limit, NULL);
}

static void ring_alarms_before(struct walk *walk, int64_t time)
{
	while (walk->alarms.length && BUFFER_ITEMS(&walk->alarms, struct alarm)->time < time) {
		struct alarm alarm = take_alarm(walk);
		const struct node *node =
			alarm.node_ends ? trace_node(walk->trace, walk->trace->strands[alarm.lane].node) : NULL;
		for (size_t i = 0; i < (node ? node->strand_count : 1); i++)
			end_slices_until(walk, alarm.lane + i, alarm.time);
		if (node)
			tell(walk, alarm.lane, (struct step){.type = STEP_NODE_END, .time = alarm.time});
	}
}

static void begin_slice(struct walk *walk, const struct node *node, size_t lane, const struct event *line)
{
	/* Calls that end at this very moment are over. Regions are not: a `leave` may still come. */
	const struct slice *outer;
	while ((outer = innermost(walk, lane)) && outer->line.kind != KIND_ENTER && outer->limit <= line->time)
		end_slice(walk, lane, line->time, NULL);
	struct slice slice = {*line, outer ? outer->limit : thread_end(node, &walk->trace->strands[lane]),
			      outer ? outer->depth + 1 : 0};
	if (line->kind == KIND_ENTER) {
		NESTING_OPEN(&walk->regions[lane], struct region, line)->depth = slice.depth;
	} else {
		int64_t length = GREATER(attrs_number(line, "over", 0), line->dur);
		slice.limit = line->time + LESSER(length, slice.limit - line->time);
		set_alarm(walk, (struct alarm){.time = slice.limit, .lane = lane});
	}
	*BUFFER_PUSH(&walk->stacks[lane], struct slice) = slice;
	tell(walk, lane, (struct step){STEP_BEGIN, line->time, .line = line});
}

static bool leave_region(struct walk *walk, size_t lane, const struct event *leave)
{
	const struct region *left = nesting_leave(&walk->regions[lane], leave);
	const struct slice *slices = BUFFER_ITEMS(&walk->stacks[lane], struct slice), *top = innermost(walk, lane);
	if (!left || !top || top->depth < left->depth || slices[left->depth].line.kind != KIND_ENTER ||
	    slices[left->depth].line.time != left->nested.start)
		return false;
	for (size_t inside = top->depth - left->depth; inside; inside--)
		end_slice(walk, lane, leave->time, NULL);
	end_slice(walk, lane, leave->time, leave);
	return true;
}

static void take_line(struct walk *walk, size_t lane, const struct event *line, const struct message *message)
{
	/* An inner call may end at the moment at which the outer one completes something. */
	const struct slice *slice;
	while ((KIND_BIT(line->kind) & CALL_PARTS) && line->name && (slice = innermost(walk, lane)) &&
	       slice->line.kind != KIND_ENTER && slice->limit <= line->time && slice->line.name != line->name)
		end_slice(walk, lane, line->time, NULL);
	bool paired = message && !message->unmatched && line->kind != KIND_POST;
	tell(walk, lane, (struct step){STEP_LINE, line->time, .line = line, .message = paired ? message : NULL});
}

static void start_node(struct walk *walk, const struct node *node, int64_t time)
{
	size_t lane = (size_t)(node->strands - walk->trace->strands);
	if (walk->born[lane])
		return;
	walk->born[lane] = true;
	set_alarm(walk, (struct alarm){node->end, true, lane});
	for (size_t i = 1; i < node->strand_count; i++)
		set_alarm(walk, (struct alarm){.time = thread_end(node, &node->strands[i]), .lane = lane + i});
	tell(walk, lane, (struct step){.type = STEP_NODE_START, .time = time});
}

static void end_lane(struct walk *walk, size_t lane)
{
	ring_alarms_before(walk, INT64_MAX);
	end_slices_until(walk, lane, INT64_MAX);
	buffer_free(&walk->stacks[lane]);
}

static void walk_lines(struct walk *walk, enum step_order order, struct scan *scan, struct matcher *matcher)
{
	size_t latest = 0;
	for (const struct event *line; walk->result == 0 && (line = scan_next(scan));) {
		const struct node *node = trace_node(walk->trace, line->node);
		size_t lane = (size_t)lane_of(walk->trace, line->node, line->thread);
		if (order == STEPS_BY_THREAD && lane != latest)
			end_lane(walk, latest);
		latest = lane;
		ring_alarms_before(walk, line->time);
		if (order != STEPS_BY_THREAD)
			start_node(walk, node, line->time);
		const struct message *message = matcher ? matcher_take(matcher, line) : NULL;
		if (line->kind == KIND_CALL || line->kind == KIND_FLUSH || line->kind == KIND_ENTER)
			begin_slice(walk, node, lane, line);
		else if (line->kind != KIND_LEAVE || !leave_region(walk, lane, line))
			take_line(walk, lane, line, message);
	}
	if (walk->trace->strand_count)
		end_lane(walk, latest);
}

int steps_walk(struct trace *trace, enum step_order order, int (*visit)(void *, const struct step *), void *context)
{
	struct matcher *matcher = order == STEPS_MATCHED ? matcher_open(trace, 0, true) : NULL;
	if (order == STEPS_MATCHED && !matcher)
		return -1;
	struct walk walk = {.trace = trace,
			    .visit = visit,
			    .context = context,
			    .stacks = allocate(trace->strand_count, sizeof *walk.stacks),
			    .regions = allocate(trace->strand_count, sizeof *walk.regions),
			    .born = allocate(trace->strand_count, sizeof *walk.born)};
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = order == STEPS_BY_THREAD});
	walk_lines(&walk, order, scan, matcher);
	int result = walk.result | scan_close(scan) | (matcher ? matcher_close(matcher) : 0);
	for (size_t lane = 0; lane < trace->strand_count; lane++) {
		buffer_free(&walk.stacks[lane]);
		nesting_free(&walk.regions[lane]);
	}
	free(walk.stacks);
	free(walk.regions);
	free(walk.born);
	buffer_free(&walk.alarms);
	return result;
}
