/* Writes a node's events with the times of a timing. An event between two points of its track keeps its share of the
 * way. */
#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/replay/predict/retime.h"
#include "filters/replay/predict/speeds.h"
#include "monitor/base/jobs.h"
#include "monitor/trace/event/nesting.h"
#include "monitor/trace/event/overflow.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/splice.h"

struct anchor {
	int64_t measured, time, line, call;
	struct sample_pace pace;
};

struct shifted_region {
	struct nested nested;
	int64_t shift; /* how far its `enter` has moved */
};

/* One track's. */
struct rewriter {
	struct cursor cursor;
	/* The latest point at or before the current event, and those read ahead: as far as the longest open call. */
	struct buffer anchors;
	size_t first;
	int64_t line, latest, first_shift;
	struct nesting entered;
};

/* It may move the others. */
static const struct anchor *anchor_at(struct rewriter *rewriter, size_t place)
{
	for (struct step step; rewriter->first + place >= BUFFER_COUNT(&rewriter->anchors, struct anchor);) {
		if (!cursor_next(&rewriter->cursor, &step))
			return NULL;
		*(struct anchor *)must_alloc(buffer_room(&rewriter->anchors, sizeof(struct anchor))) = (struct anchor){
			step.point->measured, step.point->time, step.point->line, step.point->call, step.point->pace};
		rewriter->anchors.length += sizeof(struct anchor);
	}
	return BUFFER_ITEMS(&rewriter->anchors, struct anchor) + rewriter->first + place;
}

static void advance_to(struct rewriter *rewriter, int64_t time)
{
	enum { DROPPED_AT_ONCE = 256 };
	for (const struct anchor *next;
	     (next = anchor_at(rewriter, 1)) && (next->line <= rewriter->line || next->measured < time);)
		rewriter->first++;
	size_t dropped = rewriter->first * sizeof(struct anchor);
	if (rewriter->first >= DROPPED_AT_ONCE && dropped * 2 >= rewriter->anchors.length) {
		memmove(rewriter->anchors.data, rewriter->anchors.data + dropped, rewriter->anchors.length - dropped);
		rewriter->anchors.length -= dropped;
		rewriter->first = 0;
	}
}

/* For a moment not before the current event. `call` is the line of a call that ends then, or 0. */
static int64_t new_time(struct rewriter *rewriter, int64_t time, int64_t call)
{
	struct anchor before = *anchor_at(rewriter, 0);
	const struct anchor *next;
	int64_t exact = before.measured == time ? before.time : NONE;
	for (size_t place = 1; (call || exact == NONE) && (next = anchor_at(rewriter, place)); place++) {
		if (next->measured > time)
			return exact != NONE
				       ? exact
				       : before.time + time_share(next->time - before.time, time - before.measured,
								  next->measured - before.measured);
		if (call && next->call == call)
			return next->time;
		before = *next;
		exact = exact == NONE && before.measured == time ? before.time : exact;
	}
	return exact != NONE ? exact : before.time;
}

static void move_region(struct rewriter *rewriter, struct event *event, int64_t shift)
{
	if (event->kind == KIND_ENTER) {
		NESTING_OPEN(&rewriter->entered, struct shifted_region, event)->shift = shift;
		return;
	}
	const struct shifted_region *left = nesting_leave(&rewriter->entered, event);
	event->dur = GREATER(event->dur + shift - (left ? left->shift : rewriter->first_shift), 0);
}

/* For a line that stands for many calls. */
static void move_repeats(struct rewriter *rewriter, struct event *event, const struct event *measured)
{
	int64_t over = attrs_number(event, ATTR_OVER, NONE);
	if (over >= 0 && over < TIME_MAX) {
		int64_t moved = new_time(rewriter, measured->time + over, 0) - event->time;
		if (moved != over && (event->dur != measured->dur || moved >= event->dur))
			attrs_set_number(event, ATTR_OVER, GREATER(moved, event->dur));
	}
	static const char *const extremes[] = {ATTR_MIN, ATTR_MAX};
	for (size_t i = 0; i < COUNT(extremes) && event->dur != measured->dur; i++) {
		int64_t extreme = attrs_number(event, extremes[i], NONE);
		if (extreme > 0 && extreme <= measured->dur)
			attrs_set_number(event, extremes[i], time_share(event->dur, extreme, measured->dur));
	}
}

static struct event moved(struct rewriter *rewriter, const struct event *measured)
{
	struct event event = *measured;
	advance_to(rewriter, event.time);
	event.time = new_time(rewriter, event.time, 0);
	event.time = rewriter->latest = GREATER(event.time, rewriter->latest);
	if (event.kind == KIND_CALL || (event.dur && event.kind != KIND_LEAVE)) {
		int64_t end = new_time(rewriter, event_end(measured), event.kind == KIND_CALL ? rewriter->line : 0);
		event.dur = GREATER(end - event.time, 0);
	}
	if (event.kind == KIND_ENTER || event.kind == KIND_LEAVE)
		move_region(rewriter, &event, event.time - measured->time);
	else if (event.kind == KIND_CALL && (event.value_count > 1 || overflows(event.attrs)))
		move_repeats(rewriter, &event, measured);
	return event;
}

static bool is_balanced(const struct settings *settings, const struct stack_frame *path)
{
	for (size_t i = 0; i < settings->balance_count; i++)
		if (frame_of(path, settings->balances[i].name))
			return true;
	return false;
}

static void weigh_sample(const struct graph *graph, const struct timing *timing, struct rewriter *rewriter,
			 struct event *sample)
{
	const struct anchor *end = anchor_at(rewriter, 1);
	double scale = end ? end->pace.all : 1;
	if (sample_is_outside(sample)) {
		const struct stack_frame *path = path_of(&graph->paths, sample);
		scale /= speed_of_path(&timing->settings, timing->sampled, sample->node, path);
		scale *= end && is_balanced(&timing->settings, path) ? end->pace.balanced : 1;
	}
	if (scale != 1)
		attrs_set_number(sample, ATTR_PERIOD,
				 (int64_t)LESSER((double)sample_time(sample) * scale + 0.5, 0x1p61));
}

/* Each ends with NULL. */
static const char *const probe_costs[] = {ATTR_CALL,	ATTR_FILE_CALL, ATTR_LINE, ATTR_REGION,
					  ATTR_REGIONS, ATTR_THROTTLED, NULL};
static const char *const queueing[] = {ATTR_RUNQUEUE, ATTR_THREADS_RUNQUEUE, NULL};

static void zero_all(struct event *definition, const char *const *keys)
{
	for (; *keys; keys++)
		if (attrs_number(definition, *keys, 0))
			attrs_set_number(definition, *keys, 0);
}

static int rewrite_node(const struct graph *graph, const struct timing *timing, const struct node *node,
			bool unmonitored, struct writer *writer)
{
	struct rewriter *rewriters = allocate(node->track_count, sizeof *rewriters);
	int result = 0;
	for (size_t i = 0, first = first_index(&graph->partition, node->number); i < node->track_count; i++) {
		rewriters[i].cursor = cursor_open(timing->tapes, first + i, timing->order, NULL);
		const struct anchor *start = anchor_at(&rewriters[i], 0);
		result |= start ? 0 : -1;
		rewriters[i].first_shift = start ? start->time - start->measured : 0;
	}
	struct scan *scan = scan_open(graph->partition.trace, (struct selection){.node = node, .quiet = true});
	int64_t line = 0;
	for (const struct event *measured; result == 0 && (measured = scan_next(scan));) {
		struct rewriter *rewriter = &rewriters[thread_place(node, measured->thread)];
		rewriter->line = ++line;
		struct event event = moved(rewriter, measured);
		if (event.kind == KIND_SAMPLE && event.path && timing->costs_changed)
			weigh_sample(graph, timing, rewriter, &event);
		if (unmonitored && event_defines(&event, "probe"))
			zero_all(&event, probe_costs);
		if (timing->settings.own_cores && event_defines(&event, "end"))
			zero_all(&event, queueing);
		if (!unmonitored || event.kind != KIND_FLUSH)
			result = writer_add(writer, &event);
	}
	for (size_t i = 0; i < node->track_count; i++) {
		nesting_free(&rewriters[i].entered);
		buffer_free(&rewriters[i].anchors);
		result |= cursor_close(&rewriters[i].cursor);
	}
	free(rewriters);
	return scan_close(scan) | result;
}

/* A run of this rank's nodes. */
struct rewriting {
	const struct graph *graph;
	const struct timing *timing;
	bool unmonitored;
	size_t first, end;
	bool uneven;
	struct trace_piece piece;
};

static int rewrite_nodes(struct writer *writer, void *context)
{
	struct rewriting *run = context;
	const struct partition *partition = &run->graph->partition;
	int result = 0;
	for (size_t i = run->first; i < run->end && result == 0; i++) {
		struct writer *branch = writer_branch(writer, partition->trace->track_count);
		result = rewrite_node(run->graph, run->timing, &partition->nodes[i], run->unmonitored, branch);
		if (result == 0)
			result = writer_end_node(branch, partition->trace->events, &run->uneven);
		else
			writer_abandon(branch);
		progress_of_nodes(partition->trace, i + 1 - run->first, run->end - run->first);
	}
	return result;
}

static int rewrite_piece(size_t number, void *runs)
{
	struct rewriting *run = (struct rewriting *)runs + number;
	return piece_make(&run->piece, rewrite_nodes, run);
}

static int rewrite_on_threads(struct rewriting *all, size_t count, struct writer *writer)
{
	struct rewriting *runs = allocate(count, sizeof *runs);
	for (size_t i = 0; i < count; i++) {
		runs[i] = *all;
		runs[i].first = all->end * i / count;
		runs[i].end = all->end * (i + 1) / count;
	}
	int result = jobs_run(count, rewrite_piece, runs);
	for (size_t i = 0; i < count; i++) {
		result = result < 0 ? -1 : writer_add_piece(writer, &runs[i].piece);
		all->uneven |= runs[i].uneven;
		piece_close(&runs[i].piece);
	}
	free(runs);
	return result;
}

/* Ranks have a core each, so only a lone process takes more. */
int rewrite_events(const struct graph *graph, const struct timing *timing, bool unmonitored, struct writer *writer)
{
	const struct partition *partition = &graph->partition;
	struct rewriting all = {graph, timing, unmonitored, .end = partition->node_count};
	bool threaded = partition->group == &group_of_one && partition->trace->events >= EVENTS_WORTH_THREADS;
	size_t threads = threaded ? LESSER(jobs_cores(), partition->node_count) : 1;
	if ((threads > 1 ? rewrite_on_threads(&all, threads, writer) : rewrite_nodes(writer, &all)) < 0)
		return -1;
	int64_t even = !all.uneven;
	group_least(partition->group, &even, 1);
	if (!even)
		writer_fact(writer, NESTING_FACT, "uneven");
	return 0;
}
