#include "monitor/record/gather/node.h"

#include <stdlib.h>

#include "monitor/base/jobs.h"
#include "monitor/record/gather/bulk.h"
#include "monitor/record/gather/death.h"
#include "monitor/record/gather/gaps.h"
#include "monitor/record/gather/marks.h"
#include "monitor/record/gather/translate.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/nesting.h"
#include "monitor/trace/relay.h"

enum { ROWS_WORTH_BULK = 16, LINES_WORTH_A_CORE = 4 * LIVE_LINES };

struct open_region {
	struct nested nested;
	struct event enter;
};

struct node_writing {
	struct gathering *gathering;
	struct relay relay;
	size_t lines_read; /* of the thread's chunks */
	struct part *part;
	int32_t thread;
	struct thread_state state;
	int64_t thread_reach; /* the end of its latest call */
	int64_t reach;	      /* the node's latest moment so far */
	int64_t open_until;
	bool lacking;
	bool is_summary;
	struct part_stacks *stacks;
	struct samples samples;
	struct translator translator;
	struct bulk bulk;

	/* Lines and samples each go through the gathering's gaps, and have the place of the next that is not over. */
	size_t lines_gap, samples_gap;
	struct gap gap;		  /* the lines that are being folded */
	struct period sample_gap; /* from the first of the samples that are being folded to their gap's end */
	bool is_unplanned;	  /* they are sums that a running process has made since the gaps were planned */
};

static const struct period *gap_from(const struct node_writing *writing, size_t *place, int64_t time)
{
	const struct buffer *gaps = &writing->gathering->run->gaps;
	while (*place < BUFFER_COUNT(gaps, struct period) && BUFFER_ITEMS(gaps, struct period)[*place].until <= time)
		++*place;
	return *place < BUFFER_COUNT(gaps, struct period) ? &BUFFER_ITEMS(gaps, struct period)[*place] : NULL;
}

/* Gives the thread a `gap` line for the gap that its next event lies in, if that is new. */
static __attribute__((noinline)) int announce_gap(struct node_writing *writing, int64_t time)
{
	const struct period *gap = gap_from(writing, &writing->state.told_gap, time);
	writing->state.untold = !gap ? INT64_MAX : gap->from <= time ? gap->until : gap->from;
	if (!gap || gap->from > time)
		return 0;
	int64_t start = writing->state.has_begun ? time_of(&writing->part->scale, writing->part->first_ticks) : time;
	struct event line = gap_line(writing->part, (struct period){GREATER(gap->from, start), gap->until});
	line.thread = writing->thread;
	return relay_add(&writing->relay, &line);
}

static inline int put(struct node_writing *writing, const struct event *event)
{
	if (event->time >= writing->state.untold && announce_gap(writing, event->time) < 0)
		return -1;
	writing->state.has_begun = true;
	writing->reach = GREATER(writing->reach, event_end(event));
	return relay_add(&writing->relay, event);
}

static struct event definition(const struct part *part, const char *name, int64_t time)
{
	struct event event = event_blank(KIND_DEF, part->node, time);
	event.name = word_of(name);
	return event;
}

static int define_node(struct node_writing *writing, int64_t start)
{
	const struct part *part = writing->part;
	struct event node = definition(part, "node", start), probe = definition(part, "probe", start),
		     clock = definition(part, "clock", start);
	BUFFER_EACH (&part->about, struct pair, about)
		attrs_set_word(&node, word_text(about->key), about->text);
	if (part->size)
		attrs_set_number(&node, ATTR_RANK, part->rank);
	if (part->parent != NONE)
		attrs_set_number(&node, ATTR_PARENT, part->parent);
	BUFFER_EACH (&part->costs, struct pair, cost)
		attrs_set_number(&probe, word_text(cost->key),
				 (int64_t)((double)cost->number * part->scale.tick + 0.5));
	int64_t offset, drift;
	clock_describe(writing->gathering->run, part, &offset, &drift);
	attrs_set_number(&clock, ATTR_OFFSET, offset);
	attrs_set_number(&clock, ATTR_DRIFT, drift);
	return put(writing, &node) < 0 || put(writing, &probe) < 0 ? -1 : put(writing, &clock);
}

/* A summary's totals began inside one another. End to end, in the order of their first calls, they still fit. */
static void lay_after_the_last(struct node_writing *writing, struct event *event)
{
	if (event->kind != KIND_CALL)
		return;
	event->time = writing->state.latest = GREATER(event->time, writing->thread_reach);
	writing->thread_reach = event->time + event->dur;
	if (attrs_has(event, ATTR_OVER))
		attrs_set_number(event, ATTR_OVER, event->dur);
}

/* Leaves out those in `defined`, and adds the others to it. That may be NULL. */
static int define_paths(struct node_writing *writing, int64_t start, struct map *defined)
{
	struct buffer numbers = {0};
	int result = 0;
	run_lock();
	part_stacks_list(writing->stacks, &numbers);
	run_unlock();
	BUFFER_EACH (&numbers, uint32_t, number) {
		if (defined && map_find(defined, &(uint64_t){*number}))
			continue;
		if (defined)
			map_get(defined, &(uint64_t){*number});
		struct event path = definition(writing->part, "path", start);
		run_lock();
		call_path_describe(writing->gathering->paths, *number, &path);
		run_unlock();
		result = result < 0 ? result : put(writing, &path);
	}
	buffer_free(&numbers);
	return result;
}

static int put_in_order(struct event *event, void *context)
{
	struct node_writing *writing = context;
	event->thread = writing->thread;
	event->time = writing->state.latest = GREATER(event->time, writing->state.latest);
	return put(writing, event);
}

static int end_sample_gap(struct node_writing *writing)
{
	if (!writing->samples.sums.count)
		return 0;
	struct event line = gap_line(writing->part, writing->sample_gap);
	writing->state.latest = GREATER(writing->state.latest, line.time);
	if (writing->is_unplanned && put_in_order(&line, writing) < 0)
		return -1;
	return samples_put_sums(&writing->samples, put_in_order, writing);
}

static bool fold_sample(struct node_writing *writing, int64_t time)
{
	struct samples *samples = &writing->samples;
	const struct period *gap = gap_from(writing, &writing->samples_gap, time);
	bool is_planned = gap && gap->from <= time;
	if (!samples->sums.count) {
		writing->sample_gap = (struct period){time, is_planned ? gap->until : time + 1};
		writing->is_unplanned = !is_planned;
	}
	return (is_planned || samples->repeat) && samples_fold(samples);
}

/* Samples are kept only from the time that the lines cover. */
static int write_sample(struct node_writing *writing, bool is_past_lines)
{
	const struct part *part = writing->part;
	int64_t time = time_of(&part->scale, writing->samples.next_ticks);
	if (time >= writing->sample_gap.until && end_sample_gap(writing) < 0)
		return -1;
	struct event sample;
	bool is_early = writing->samples.next_ticks < part->first_ticks;
	if ((!is_early && fold_sample(writing, time)) || !samples_take(&writing->samples, &sample) || is_early ||
	    (is_past_lines && sample.time > writing->reach))
		return 0;
	return put_in_order(&sample, writing);
}

static int write_samples_before(struct node_writing *writing, int64_t ticks)
{
	const struct part *part = writing->part;
	while (writing->samples.next_ticks < ticks)
		if (write_sample(writing, ticks == INT64_MAX && (part->left_out || part->torn)) < 0)
			return -1;
	bool is_over = ticks == INT64_MAX || time_of(&part->scale, ticks) >= writing->sample_gap.until;
	return is_over ? end_sample_gap(writing) : 0;
}

static struct event *event_of(struct node_writing *writing, const struct line *line)
{
	struct event *event = translate(&writing->translator, line);
	event->thread = writing->thread;
	event->time = writing->state.latest = GREATER(event->time, writing->state.latest);
	return event;
}

static int put_leave(struct node_writing *writing, const struct open_region *region)
{
	struct event leave = region->enter;
	leave.kind = KIND_LEAVE;
	leave.time = region->nested.end;
	leave.dur = region->nested.end - region->nested.start;
	return put(writing, &leave);
}

/* Each region that ends gets a `leave` of its own, and a stray `leave`, whose `enter` was lost, is dropped. */
static int put_nested(struct node_writing *writing, const struct event *event)
{
	if (event->kind == KIND_ENTER)
		NESTING_OPEN(&writing->state.regions, struct open_region, event)->enter = *event;
	if (event->kind != KIND_LEAVE)
		return put(writing, event);
	const struct open_region *region;
	while ((region = nesting_end_before(&writing->state.regions, event)))
		if (put_leave(writing, region) < 0)
			return -1;
	return (region = nesting_leave(&writing->state.regions, event)) ? put_leave(writing, region) : 0;
}

static int write_with_care(struct node_writing *writing, const struct line *line)
{
	if (write_samples_before(writing, line->time) < 0)
		return -1;
	struct event event = *event_of(writing, line);
	if (writing->is_summary)
		lay_after_the_last(writing, &event);
	if (line->dur == LINE_OPEN) {
		event.dur = GREATER(writing->open_until - event.time, 0);
		writing->lacking = true;
	}
	return put_nested(writing, &event);
}

/* A thread that sleeps while another ends the process leaves nothing undone. */
static int write_outliving(struct node_writing *writing, struct line line)
{
	line.tag = LINE_NO_TAG;
	if (writing->part->ended)
		line.dur = GREATER(writing->part->end_ticks - line.time, 0);
	return write_with_care(writing, &line);
}

/* An `enter` with a duration stands for its `leave` too. */
static __attribute__((noinline)) int write_unusual(struct node_writing *writing, const struct line *line)
{
	if (line->dur == LINE_OPEN && line->tag == LINE_MAY_OUTLIVE)
		return write_outliving(writing, *line);
	if (line->kind != KIND_ENTER || !line->dur)
		return write_with_care(writing, line);
	struct line enter = *line, leave = *line;
	enter.dur = leave.dur = 0;
	leave.kind = KIND_LEAVE;
	leave.time += line->dur;
	return write_with_care(writing, &enter) < 0 ? -1 : write_with_care(writing, &leave);
}

static int write_line(const struct line *line, void *context)
{
	struct node_writing *writing = context;
	if (writing->is_summary || writing->samples.next_ticks < line->time || line->dur == LINE_OPEN ||
	    line->kind == KIND_ENTER || line->kind == KIND_LEAVE)
		return write_unusual(writing, line);
	return put(writing, event_of(writing, line));
}

/* Readings of memory keep their times among the totals. */
static int put_folded(struct event *event, void *context)
{
	struct node_writing *writing = context;
	const struct timescale *scale = &writing->part->scale;
	while (writing->samples.next_ticks < INT64_MAX && time_of(scale, writing->samples.next_ticks) < event->time)
		if (write_sample(writing, false) < 0)
			return -1;
	event->thread = writing->thread;
	event->time = writing->state.latest = GREATER(event->time, writing->state.latest);
	return put_nested(writing, event);
}

static int end_gap(struct node_writing *writing)
{
	const struct gap_head *head = &writing->gap.head;
	const struct timescale *scale = &writing->part->scale;
	struct period own = {time_of(scale, head->from), time_of(scale, head->until) + 1};
	const struct period *planned = gap_from(writing, &(size_t){0}, own.from);
	struct event line = gap_line(writing->part, own);
	gap_describe(&writing->gap, &line);
	bool has_news = !planned || planned->from > own.from || planned->until < own.until || line.value_count > 1 ||
			head->lost_tags;
	int result = 0;
	if (head->lines && (!has_news || (result = put_folded(&line, writing)) == 0))
		result = gap_write(&writing->gap, &writing->translator, put_folded, writing);
	gap_free(&writing->gap);
	return result;
}

/* A call that crosses an edge keeps its line, and so does all that it starts, holds and ends. */
static bool is_to_fold(struct node_writing *writing, const struct line *line, const struct period *gap)
{
	const struct timescale *scale = &writing->part->scale;
	int64_t time = time_of(scale, line->time);
	if (!gap || time < gap->from || line->dur == LINE_OPEN)
		return false;
	if (line->kind == KIND_FLUSH && writing->gap.head.lines)
		return true;
	return line->time > writing->state.in_call_until && time_of(scale, line->time + line->dur) < gap->until;
}

static int fold_or_write_line(const struct line *line, void *context)
{
	struct node_writing *writing = context;
	size_t place = writing->lines_gap;
	const struct period *gap = gap_from(writing, &writing->lines_gap, time_of(&writing->part->scale, line->time));
	bool folds = is_to_fold(writing, line, gap);
	if (writing->gap.head.lines && (!folds || place != writing->lines_gap) && end_gap(writing) < 0)
		return -1;
	if (folds) {
		gap_add(&writing->gap, line);
		return 0;
	}
	if (line->kind == KIND_CALL)
		writing->state.in_call_until =
			GREATER(writing->state.in_call_until, line->time + GREATER(line->dur, 0));
	return writing->samples.sums.count ? write_unusual(writing, line) : write_line(line, writing);
}

static int take_gap(int fd, const struct gap_head *head, void *context)
{
	struct node_writing *writing = context;
	size_t place = writing->lines_gap;
	int64_t from = time_of(&writing->part->scale, head->from);
	gap_from(writing, &writing->lines_gap, from);
	if (place != writing->lines_gap && end_gap(writing) < 0)
		return -1;
	return gap_add_file(&writing->gap, fd) ? 0 : fault("the totals of node %d cannot be read", writing->part->node);
}

/* In a snapshot, a call that returned after its end is still in progress. A line for many calls is left whole. */
static int write_line_so_far(const struct line *line, void *context)
{
	int64_t until = ((struct node_writing *)context)->part->until_ticks;
	if (line->time > until)
		return 0;
	bool is_one_call = line->kind == KIND_CALL && line->pairs.keys[0] != KEY_REPEAT;
	if (line->time + line->dur <= until || (!is_one_call && line->kind != KIND_ENTER))
		return fold_or_write_line(line, context);
	struct line begun = *line;
	begun.dur = is_one_call ? LINE_OPEN : 0;
	return fold_or_write_line(&begun, context);
}

/* Whether none of the lines needs a gap's or a snapshot's care, and the first keeps its time. */
static bool is_clear(const struct node_writing *writing, const struct line_offer *offer)
{
	const struct part *part = writing->part;
	int64_t first = time_of(&part->scale, offer->batch->times[offer->from]),
		reach = time_of(&part->scale, offer->batch->reach);
	const struct period *gap = gap_from(writing, &(size_t){writing->lines_gap}, first);
	return !writing->gap.head.lines && !writing->samples.sums.count && first >= writing->state.latest &&
	       reach < writing->state.untold && (!gap || reach < gap->from) && offer->batch->reach <= part->until_ticks;
}

static void take_spare_core(struct node_writing *writing)
{
	_Atomic ptrdiff_t *spare = &writing->gathering->spare_cores;
	if (!writing->relay.thread && *spare > 0 && (--*spare < 0 || !relay_start(&writing->relay)))
		++*spare;
}

/* `result` is that of reading the lines. */
static int end_lines(struct node_writing *writing, int result)
{
	writing->gathering->spare_cores += writing->relay.thread != NULL;
	writing->lines_read = 0;
	return relay_stop(&writing->relay, &writing->reach) | result;
}

/* Takes the lines up to the next sample, or to one that is unusual. */
static int write_rows(struct line_offer *offer, void *context)
{
	struct node_writing *writing = context;
	if (!offer->is_known && (writing->lines_read += offer->batch->count) > LINES_WORTH_A_CORE)
		take_spare_core(writing);
	if (writing->is_summary || (!offer->is_known && !bulk_begin(&writing->bulk, offer->batch, writing->thread)))
		return 0;
	offer->is_known = true;
	size_t end = offer->from;
	if (is_clear(writing, offer))
		end = bulk_extent(&writing->bulk, offer->from, offer->until, writing->samples.next_ticks);
	offer->declined = GREATER(end + 1, offer->from + ROWS_WORTH_BULK);
	if (end < offer->from + ROWS_WORTH_BULK)
		return 0;
	int64_t *times = relay_times(&writing->relay, end - offer->from, offer->batch->form_count);
	struct event_rows rows = bulk_rows(&writing->bulk, offer->from, offer->taken = end, times);
	writing->state.latest = rows.times[rows.count - 1];
	writing->state.has_begun = true;
	return relay_add_rows(&writing->relay, rows, &writing->reach);
}

static bool is_finished(const struct node_writing *writing)
{
	const struct part *part = writing->part;
	return (part->opened ? part->closed >= part->opened : part->ended) && !writing->lacking && !part->left_out;
}

static int64_t last_moment(const struct node_writing *writing)
{
	const struct part *part = writing->part;
	int64_t last = is_finished(writing) || part->torn ? 0 : writing->open_until;
	if (part->ended)
		last = LESSER(time_of(&part->scale, part->end_ticks), writing->open_until);
	return GREATER(writing->reach, last);
}

/* exit and STOP leave all regions. Those of a node that was cut short stay open, to show where it stood. */
static int leave_regions(struct node_writing *writing)
{
	bool leaves = writing->part->ended || is_finished(writing);
	for (const struct open_region *region;
	     leaves && (region = nesting_end(&writing->state.regions, last_moment(writing)));)
		if (put_leave(writing, region) < 0)
			return -1;
	return 0;
}

static int define_end(struct node_writing *writing)
{
	static const char *const usage_keys[USAGES] = {ATTR_USER,     ATTR_SYSTEM,     ATTR_PREEMPTED, ATTR_RUNQUEUE,
						       ATTR_OWN_USER, ATTR_OWN_SYSTEM, ATTR_ELAPSED};
	const struct part *part = writing->part;
	struct event end = definition(part, "end", last_moment(writing));
	if (!is_finished(writing)) {
		attrs_set_word(&end, ATTR_COMPLETE, word_of("no"));
		bool cut_short = part->torn || part->left_out;
		attrs_set_word(&end, ATTR_CAUSE, word_of(cut_short ? "unknown" : death_of(part).cause));
		writing->gathering->incomplete++;
	}
	for (int i = 0; part->finished_usage && i < USAGES; i++)
		attrs_set_number(&end, usage_keys[i], part->usage[1][i] - part->usage[0][i]);
	if (part->finished_usage && part->thread_cores) {
		attrs_set_number(&end, ATTR_CORES, part->thread_cores);
		attrs_set_number(&end, ATTR_THREADS_RUNQUEUE, part->threads_queued);
	}
	return put(writing, &end);
}

static int64_t start_of(const struct part *part)
{
	return time_of(&part->scale, part->first_ticks);
}

static void begin_thread(struct node_writing *writing)
{
	struct node_mark *mark = writing->part->mark;
	const struct track_mark *from = mark ? track_mark_of(mark, writing->thread) : &(struct track_mark){0};
	writing->state = (struct thread_state){start_of(writing->part), .in_call_until = INT64_MIN,
					       .has_begun = !writing->thread};
	if (from->settled) {
		writing->state = from->state;
		writing->state.regions = nesting_copy(&from->state.regions);
	}
	samples_begin_thread(&writing->samples, writing->thread, from->samples);
	writing->thread_reach = 0;
	writing->lines_gap = writing->samples_gap = 0;
	writing->gap = gap_new();
}

static int write_last_samples(struct node_writing *writing, int64_t until)
{
	return end_gap(writing) < 0 || write_samples_before(writing, until) < 0 ? -1 : end_sample_gap(writing);
}

static void end_thread(struct node_writing *writing)
{
	writing->state.untold = INT64_MAX;
	gap_free(&writing->gap);
	nesting_free(&writing->state.regions);
}

static int write_thread(struct node_writing *writing)
{
	struct run *run = writing->gathering->run;
	const struct part *part = writing->part;
	begin_thread(writing);
	line_visitor *visit = run->gaps.length || !part->ended ? fold_or_write_line : write_line;
	visit = part->until_ticks == INT64_MAX ? visit : write_line_so_far;
	struct line_visitors visitors = {visit, write_rows, take_gap, writing};
	int result = (part->mark ? lines_since_mark : lines_each)(run, part, writing->thread, visitors);
	bool written = end_lines(writing, result) == 0 && write_last_samples(writing, part->until_ticks) == 0 &&
		       leave_regions(writing) == 0;
	end_thread(writing);
	return written ? 0 : -1;
}

static int write_threads(struct node_writing *writing)
{
	const struct part *part = writing->part;
	writing->open_until = part->left_out ? time_of(&part->scale, part->stop_ticks) : death_of(part).time;
	bool has_begun = part->mark && part->mark->has_begun;
	if (!has_begun && (define_node(writing, start_of(part)) < 0 || define_paths(writing, start_of(part), NULL) < 0))
		return -1;
	for (writing->thread = 0; writing->thread < writing->stacks->threads; writing->thread++)
		if (write_thread(writing) < 0)
			return -1;
	writing->gathering->left_out += part->left_out;
	return define_end(writing);
}

static int settle_thread(struct node_writing *writing)
{
	const struct part *part = writing->part;
	int64_t until;
	begin_thread(writing);
	struct line_visitors visitors = {fold_or_write_line, write_rows, take_gap, writing};
	int result = lines_settle(writing->gathering->run, part, writing->thread, visitors, &until);
	bool written = end_lines(writing, result) == 0 && write_last_samples(writing, until) == 0;
	struct track_mark *mark = track_mark_of(part->mark, writing->thread);
	struct nesting earlier = mark->state.regions;
	mark->state = writing->state;
	mark->samples = writing->samples.mark;
	mark->settled = GREATER(GREATER(time_of(&part->scale, until), mark->state.latest), 1);
	writing->state.regions = earlier;
	end_thread(writing);
	return written ? 0 : -1;
}

/* A new path is used only after the snapshot before, so it is defined where the first thread had settled then. */
static int define_new_paths(struct node_writing *writing)
{
	struct node_mark *mark = writing->part->mark;
	struct track_mark *first = track_mark_of(mark, 0);
	size_t known = mark->paths.count;
	int64_t time = first->settled ?: start_of(writing->part);
	int result = define_paths(writing, time, &mark->paths);
	if (mark->paths.count > known)
		first->state.latest = time;
	return result;
}

/* A process that has exited is written to its end, and costs nothing from then on. */
static int settle_threads(struct node_writing *writing)
{
	const struct part *part = writing->part;
	struct node_mark *mark = part->mark;
	if ((!mark->has_begun && define_node(writing, start_of(part)) < 0) || define_new_paths(writing) < 0)
		return -1;
	mark->has_begun = true;
	mark->has_ended = part->ended && part->presence == PRESENCE_GONE && part->last_ticks < mark->horizon;
	if (mark->has_ended)
		return write_threads(writing);
	for (writing->thread = 0; writing->thread < writing->stacks->threads; writing->thread++)
		if (settle_thread(writing) < 0)
			return -1;
	mark->reach = writing->reach;
	return 0;
}

struct node_task {
	struct gathering *gathering;
	struct writer *trunk;
	bool settles;
};

static struct node_writing *begin_node(const struct node_task *task, struct part *part, struct part_stacks *stacks)
{
	struct run *run = task->gathering->run;
	struct node_writing *writing = allocate(1, sizeof *writing);
	writing->gathering = task->gathering;
	writing->state.untold = INT64_MAX;
	writing->is_summary = run->summary;
	writing->reach = part->mark ? part->mark->reach : 0;
	writing->relay.writer = writer_branch(task->trunk, run->parts.count);
	writing->translator.part = writing->part = part;
	writing->translator.run = run;
	writing->bulk.translator = &writing->translator;
	writing->translator.sites = task->gathering->sites;
	writing->translator.stacks = writing->stacks = stacks;
	samples_open(&writing->samples, &writing->translator);
	return writing;
}

static int write_node(size_t number, void *context)
{
	const struct node_task *task = context;
	struct run *run = task->gathering->run;
	struct part *part = &BUFFER_ITEMS(&run->parts.items, struct part)[number];
	struct node_mark *mark = part->mark;
	if (mark && (mark->has_ended || (task->settles && !mark->has_begun && mark->horizon <= part->first_ticks)))
		return 0;
	struct part_stacks passing = {0};
	if (!mark)
		part_stacks_open(&passing, run, task->gathering->paths, part);
	struct node_writing *writing = begin_node(task, part, mark ? &mark->stacks : &passing);
	int result =
		notes_read(run, part, PASS_PART) < 0 ? -1 : (task->settles ? settle_threads : write_threads)(writing);
	samples_close(&writing->samples);
	bulk_free(&writing->bulk);
	part_stacks_close(&passing);
	result |= writer_join(writing->relay.writer);
	result |= paged_map_status(&part->labels);
	paged_map_free(&part->labels);
	part->labels = PAGED_MAP_OF(struct label, 0);
	buffer_free(&part->modules);
	free(writing);
	return result;
}

static int write_node_and_leave_core(size_t number, void *context)
{
	int result = write_node(number, context);
	((const struct node_task *)context)->gathering->spare_cores++;
	return result;
}

static int write_all(struct gathering *gathering, struct writer *writer, bool settles)
{
	gathering->left_out = 0;
	gathering->incomplete = 0;
	size_t nodes = gathering->run->parts.count;
	gathering->spare_cores = (ptrdiff_t)jobs_cores() - (ptrdiff_t)nodes;
	int result = jobs_run(nodes, write_node_and_leave_core, &(struct node_task){gathering, writer, settles});
	return result | memberships_status(gathering->run);
}

int nodes_write(struct gathering *gathering, struct writer *writer)
{
	return write_all(gathering, writer, false);
}

int nodes_settle(struct gathering *gathering, struct writer *writer)
{
	return write_all(gathering, writer, true);
}
