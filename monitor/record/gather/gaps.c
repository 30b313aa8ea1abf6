#include "monitor/record/gather/gaps.h"

#include <math.h>
#include <stdlib.h>

#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"

enum {
	SHARES = 1 << 14,
	FIRST_WINDOWS = 6, /* for a run that has no gaps yet: its beginning, its end, and four between */
};

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct period *)a)->from, ((const struct period *)b)->from);
}

static void unite(struct buffer *gaps)
{
	struct period *all = BUFFER_ITEMS(gaps, struct period);
	size_t kept = 0;
	BUFFER_SORT(gaps, struct period, by_start);
	BUFFER_EACH (gaps, struct period, gap)
		if (kept && gap->from <= all[kept - 1].until)
			all[kept - 1].until = GREATER(all[kept - 1].until, gap->until);
		else if (gap->from < gap->until)
			all[kept++] = *gap;
	gaps->length = kept * sizeof *all;
}

void gaps_plan(struct run *run)
{
	struct buffer *gaps = &run->gaps;
	MAP_EACH (&run->parts, struct part, part)
		BUFFER_EACH (&part->gaps, struct period, ticks)
			*BUFFER_PUSH(gaps, struct period) = (struct period){time_of(&part->scale, ticks->from),
									    time_of(&part->scale, ticks->until) + 1};
	unite(gaps);
}

int event_shares_read(struct event_shares *shares, struct trace *trace, const struct buffer *gaps)
{
	*shares = (struct event_shares){0};
	buffer_add(&shares->gaps, gaps->data, gaps->length);
	uint64_t events = 0, step = trace->events / SHARES + 1;
	struct scan *scan = scan_open(trace, (struct selection){.kinds = ~KIND_BIT(KIND_DEF), .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		if (events++ % step == 0 && !event_is_total(event))
			*BUFFER_PUSH(&shares->times, int64_t) = event->time;
	return scan_close(scan);
}

void event_shares_free(struct event_shares *shares)
{
	buffer_free(&shares->times);
	buffer_free(&shares->gaps);
}

/* A window keeps its start, but the last one its end. */
static void narrow(const int64_t *times, size_t count, int64_t until, double fraction, struct buffer *gaps)
{
	size_t kept = (size_t)((double)count * fraction);
	if (kept < count)
		*BUFFER_PUSH(gaps, struct period) = until == TIME_MAX
							    ? (struct period){times[0], times[count - 1 - kept] + 1}
							    : (struct period){times[kept], until};
}

void gaps_widen(const struct event_shares *shares, double fraction, struct buffer *gaps)
{
	const int64_t *times = BUFFER_ITEMS(&shares->times, int64_t);
	size_t count = BUFFER_COUNT(&shares->times, int64_t), first = 0;
	gaps->length = 0;
	buffer_add(gaps, shares->gaps.data, shares->gaps.length);
	BUFFER_EACH (&shares->gaps, struct period, gap) {
		size_t end = first;
		while (end < count && times[end] < gap->from)
			end++;
		narrow(times + first, end - first, gap->from, fraction, gaps);
		for (first = end; first < count && times[first] < gap->until;)
			first++;
	}
	for (size_t window = 1; !shares->gaps.length && count && window < FIRST_WINDOWS; window++) {
		size_t end = count * window / (FIRST_WINDOWS + 2);
		narrow(times + first, end - first, times[end], fraction, gaps);
		first = end;
	}
	if (first < count)
		narrow(times + first, count - first, TIME_MAX, fraction, gaps);
	unite(gaps);
}

struct gap_writing {
	const struct gap *gap;
	struct translator *translator;
	int (*put)(struct event *, void *);
	void *context;
	struct relatives {
		uint32_t child, last_child, sibling;
	} * tree;
};

static struct line line_of(const struct gap_total *total, int64_t time)
{
	const struct gap_key *key = &total->key;
	struct line line = {time,      .bytes = total->bytes, .peer = key->peer, .tag = key->tag, key->site, key->name,
			    key->comm, .kind = key->kind};
	if (key->kind == KIND_SKIP)
		pairs_add(&line.pairs, key->variety, total->count);
	for (int i = 0; i < GAP_PAIRS && key->keys[i]; i++)
		pairs_add(&line.pairs, key->keys[i], key->values[i]);
	if (total->in != NONE)
		pairs_add(&line.pairs, KEY_IN, total->in);
	if (key->kind == KIND_COUNT)
		pairs_add(&line.pairs, KEY_SKIPPED, total->count);
	return line;
}

static int put_line(const struct gap_writing *writing, struct line line, int64_t time)
{
	line.time = time;
	struct event event = *translate(writing->translator, &line);
	return writing->put(&event, writing->context);
}

static int put_total(const struct gap_writing *writing, const struct gap_total *total, int64_t time)
{
	static const char *const endings[] = {"send", "coll", "recv"};
	double tick = writing->translator->part->scale.tick;
	struct line line = line_of(total, time);
	line.dur = line.kind == KIND_ENTER ? 0 : total->dur;
	struct event event = *translate(writing->translator, &line);
	if (line.kind != KIND_COUNT)
		attrs_set_number(&event, ATTR_REPEAT, total->count);
	if (line.kind == KIND_CALL || line.kind == KIND_ENTER) {
		attrs_set_number(&event, ATTR_MIN, llround((double)total->min * tick));
		attrs_set_number(&event, ATTR_MAX, llround((double)total->max * tick));
	}
	if (total->ended)
		attrs_set_text(&event, ATTR_ENDS, endings[31 - __builtin_clz(total->ended & 7 ?: 1)]);
	attrs_set_number(&event, ATTR_GAP, 1);
	return writing->put(&event, writing->context);
}

static const struct gap_total *total_at(const struct gap_writing *writing, uint32_t place)
{
	return &BUFFER_ITEMS(&writing->gap->totals.items, struct gap_total)[place - 1];
}

static bool takes_time(const struct gap_total *total)
{
	return total->key.kind == KIND_CALL || total->key.kind == KIND_ENTER;
}

/* Where the totals below a held line, or at the top, begin: all that they stand for lies after that. */
static int64_t start_below(const struct gap_writing *writing, uint32_t parent)
{
	uint32_t first = writing->tree[parent].child;
	for (uint32_t place = first; place; place = writing->tree[place].sibling)
		if (takes_time(total_at(writing, place)))
			return total_at(writing, place)->time;
	return first ? total_at(writing, first)->time : 0;
}

struct layout_frame {
	uint32_t place;
	int64_t time; /* of the next total below it */
	int64_t end;
};

/* What takes no time comes first, so that it has the time of the call that starts it, and lies inside no other. */
static int put_moments(const struct gap_writing *writing, const struct layout_frame *frame)
{
	int result = 0;
	for (uint32_t place = writing->tree[frame->place].child; place; place = writing->tree[place].sibling)
		if (!takes_time(total_at(writing, place)) && !total_at(writing, place)->key.is_held)
			result |= put_total(writing, total_at(writing, place), frame->time);
	return result;
}

static int enter_total(const struct gap_writing *writing, uint32_t place, struct buffer *frames)
{
	const struct gap_total *total = total_at(writing, place);
	struct layout_frame *outer = (struct layout_frame *)(void *)(frames->data + frames->length) - 1;
	struct layout_frame frame = {place, outer->time, outer->time + total->dur};
	if (total->key.is_held)
		frame.time = start_below(writing, place);
	outer->time = frame.end;
	*BUFFER_PUSH(frames, struct layout_frame) = frame;
	int result = total->key.is_held ? put_line(writing, line_of(total, 0), total->time)
					: put_total(writing, total, frame.time);
	return result | put_moments(writing, &frame);
}

static int put_tree(const struct gap_writing *writing)
{
	struct buffer frames = {0};
	*BUFFER_PUSH(&frames, struct layout_frame) = (struct layout_frame){.time = start_below(writing, 0)};
	int result = put_moments(writing, BUFFER_ITEMS(&frames, struct layout_frame));
	for (uint32_t place = writing->tree->child;
	     result == 0 && (place || frames.length > sizeof(struct layout_frame));) {
		const struct gap_total *total = place ? total_at(writing, place) : NULL;
		if (total && (takes_time(total) || total->key.is_held)) {
			result = enter_total(writing, place, &frames);
			place = writing->tree[place].child;
			continue;
		}
		if (!total) {
			frames.length -= sizeof(struct layout_frame);
			const struct layout_frame *left = (void *)(frames.data + frames.length);
			total = total_at(writing, place = left->place);
			struct line leave = line_of(total, 0);
			leave.kind = KIND_LEAVE;
			if (total->key.kind == KIND_ENTER && !total->key.is_held)
				result = put_line(writing, leave, left->end);
		}
		place = writing->tree[place].sibling;
	}
	buffer_free(&frames);
	return result;
}

static bool has_transfers(const struct gap_writing *writing, uint32_t call)
{
	for (uint32_t place = writing->tree[call].child; place; place = writing->tree[place].sibling)
		if (!takes_time(total_at(writing, place)))
			return true;
	return total_at(writing, call)->ended;
}

/* A call on a communicator that has no other lines may be one that all members make together, such as a fence. */
static int put_counts(const struct gap_writing *writing)
{
	const struct gap *gap = writing->gap;
	int result = 0;
	for (uint32_t place = 1; place <= gap->totals.count; place++) {
		struct gap_total count = *total_at(writing, place);
		if (count.key.kind != KIND_CALL || !count.key.comm || has_transfers(writing, place))
			continue;
		count.key.kind = KIND_SKIP;
		count.key.variety = KEY_CALL;
		count.key.site = 0;
		count.bytes = NONE;
		result |= put_line(writing, line_of(&count, 0), gap->head.until);
	}
	MAP_EACH (&gap->counts, struct gap_total, count)
		result |= put_line(writing, line_of(count, 0), gap->head.until);
	return result;
}

/* Such as the definition with which a thread begins. */
static bool is_early(const struct gap_writing *writing, const struct line *line)
{
	return line->kind == KIND_DEF && writing->tree->child && line->time <= total_at(writing, 1)->time;
}

static int put_early_lines(const struct gap_writing *writing)
{
	int result = 0;
	BUFFER_EACH (&writing->gap->kept, struct line, line)
		result |= is_early(writing, line) ? put_line(writing, *line, line->time) : 0;
	return result;
}

/* The totals end before the last of their lines did, and that may be the thread's end. */
static int put_end(const struct gap_writing *writing)
{
	const struct part *part = writing->translator->part;
	struct event end = event_blank(KIND_GAP, part->node, time_of(&part->scale, writing->gap->head.until));
	end.name = word_of("end");
	return writing->put(&end, writing->context);
}

static int by_posting(const void *left, const void *right)
{
	const struct gap_post *a = left, *b = right;
	return ORDER(a->key, b->key);
}

/* The order of the counts among the open receives does not matter: whatever an open one has taken ahead of a counted
 * one was sent in the gap, or before it. */
static int put_lines(const struct gap_writing *writing)
{
	const struct gap *gap = writing->gap;
	struct buffer posts = {0};
	int result = 0;
	BUFFER_EACH (&gap->kept, struct line, line)
		result |= is_early(writing, line) ? 0 : put_line(writing, *line, gap->head.until);
	result |= put_counts(writing);
	buffer_add(&posts, gap->posts.items.data, gap->posts.items.length);
	BUFFER_SORT(&posts, struct gap_post, by_posting);
	BUFFER_EACH (&posts, struct gap_post, post)
		result |= put_line(writing, post->line, gap->head.until);
	buffer_free(&posts);
	return result;
}

struct event gap_line(const struct part *part, struct period period)
{
	struct event line = event_blank(KIND_GAP, part->node, period.from);
	line.name = word_of("totals");
	attrs_set_number(&line, ATTR_OVER, period.until - period.from);
	return line;
}

void gap_describe(const struct gap *gap, struct event *line)
{
	if (gap->head.level != NONE)
		attrs_set_number(line, ATTR_LEVEL, gap->head.level);
	if (gap->head.lost_tags)
		attrs_set_text(line, ATTR_TAGS, "lost");
}

int gap_write(const struct gap *gap, struct translator *translator, int (*put)(struct event *, void *), void *context)
{
	if (gap->failed)
		return fault("there is no memory for the totals of node %d", translator->part->node);
	struct relatives *tree = allocate(gap->totals.count + 1, sizeof *tree);
	struct gap_writing writing = {gap, translator, put, context, tree};
	for (uint32_t place = 1; place <= gap->totals.count; place++) {
		struct relatives *parent = &tree[total_at(&writing, place)->key.parent];
		*(parent->child ? &tree[parent->last_child].sibling : &parent->child) = place;
		parent->last_child = place;
	}
	bool failed = put_early_lines(&writing) < 0 || put_tree(&writing) < 0 || put_lines(&writing) < 0;
	free(tree);
	return failed ? -1 : put_end(&writing);
}
