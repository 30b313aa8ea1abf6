#include "monitor/part/gap.h"

#include <string.h>

/* With this many channels or more, tags are given up if that leaves a quarter. A program may draw a new one for each
 * message. */
enum { CHANNELS_MAX = 1024, TAGS_A_CHANNEL = 4 };

/* A call or a region that lines may still fall in. */
struct gap_frame {
	uint32_t total;
	bool is_call;
	int64_t end; /* of a call */
};

struct gap gap_new(void)
{
	return (struct gap){.head.level = NONE,
			    .totals = MAP_OF(struct gap_total),
			    .counts = MAP_OF(struct gap_total),
			    .posts = MAP_OF(struct gap_post),
			    .collectives = SET_OF(int64_t),
			    .counts_checked = CHANNELS_MAX / 2};
}

void gap_free(struct gap *gap)
{
	struct map *maps[] = {&gap->totals, &gap->counts, &gap->posts, &gap->collectives};
	struct buffer *buffers[] = {&gap->kept, &gap->open, &gap->moved};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
	*gap = gap_new();
}

size_t gap_size(const struct gap *gap)
{
	return gap->totals.count + gap->counts.count + gap->posts.count + BUFFER_COUNT(&gap->kept, struct line);
}

static void push(struct gap *gap, struct buffer *buffer, const void *item, size_t size)
{
	buffer_add(buffer, item, size);
	gap->failed |= buffer->failed;
}

static struct gap_total *total_at(const struct gap *gap, uint32_t place)
{
	return &BUFFER_ITEMS(&gap->totals.items, struct gap_total)[place - 1];
}

/* Gives its place, or 0. */
static uint32_t sum_into(struct gap *gap, struct map *map, const struct gap_total *more)
{
	size_t known = map->count;
	struct gap_total *total = map_try(map, &more->key);
	if (!total) {
		gap->failed = true;
		return 0;
	}
	if (map->count > known) {
		*total = *more;
	} else {
		total->count += more->count;
		total->dur += more->dur;
		total->min = LESSER(total->min, more->min);
		total->max = GREATER(total->max, more->max);
		total->bytes = more->bytes == NONE ? total->bytes : GREATER(total->bytes, 0) + more->bytes;
		total->in = more->in == NONE ? total->in : GREATER(total->in, 0) + more->in;
		total->ended |= more->ended;
	}
	return (uint32_t)(total - BUFFER_ITEMS(&map->items, struct gap_total)) + 1;
}

static void lose_tags(struct gap *gap, bool at_any_rate)
{
	struct map fewer = MAP_OF(struct gap_total);
	MAP_EACH (&gap->counts, struct gap_total, each) {
		struct gap_total count = *each;
		count.key.tag = LINE_NO_TAG;
		sum_into(gap, &fewer, &count);
	}
	gap->counts_checked = gap->counts.count;
	gap->head.lost_tags = at_any_rate || fewer.count * TAGS_A_CHANNEL <= gap->counts.count;
	map_free(gap->head.lost_tags ? &gap->counts : &fewer);
	if (gap->head.lost_tags)
		gap->counts = fewer;
}

static void add_count(struct gap *gap, struct gap_total *count)
{
	if (gap->head.lost_tags)
		count->key.tag = LINE_NO_TAG;
	sum_into(gap, &gap->counts, count);
	if (gap->counts.count >= 2 * gap->counts_checked && !gap->head.lost_tags)
		lose_tags(gap, false);
}

static int64_t value_in(const struct line *line, unsigned key, int64_t otherwise)
{
	for (int i = 0; i < EVENT_VALUES && line->pairs.keys[i]; i++)
		if (line->pairs.keys[i] == key)
			return line->pairs.values[i];
	return otherwise;
}

static void copy_pairs(struct gap_key *key, const struct line *line, bool (*is_wanted)(unsigned key))
{
	for (int i = 0, copied = 0; i < EVENT_VALUES && line->pairs.keys[i] && copied < GAP_PAIRS; i++)
		if (is_wanted(line->pairs.keys[i])) {
			key->keys[copied] = line->pairs.keys[i];
			key->values[copied++] = line->pairs.values[i];
		}
}

static void count_line(struct gap *gap, const struct line *line, enum key counted, int64_t lines)
{
	bool is_message = counted == KEY_SEND || counted == KEY_RECV;
	struct gap_total count = {.key = {.name = is_message ? LABEL_MESSAGES : line->name,
					  .comm = line->comm,
					  .kind = KIND_SKIP,
					  .variety = counted,
					  .peer = is_message || counted == KEY_DEF ? line->peer : NONE,
					  .tag = is_message ? line->tag : LINE_NO_TAG},
				  .count = lines,
				  .bytes = NONE,
				  .in = NONE};
	copy_pairs(&count.key, line, key_names_sequence);
	add_count(gap, &count);
}

static struct gap_frame *innermost(const struct gap *gap)
{
	size_t depth = BUFFER_COUNT(&gap->open, struct gap_frame);
	return depth ? &BUFFER_ITEMS(&gap->open, struct gap_frame)[depth - 1] : NULL;
}

/* Ends the calls that something from `time` to `end` does not lie in, and gives the total that it does lie in. */
static uint32_t parent_of(struct gap *gap, int64_t time, int64_t end)
{
	const struct gap_frame *frame;
	while ((frame = innermost(gap)) && frame->is_call && (frame->end <= time || frame->end < end))
		gap->open.length -= sizeof *frame;
	return frame ? frame->total : 0;
}

static void open_frame(struct gap *gap, struct gap_frame frame)
{
	if (frame.total)
		push(gap, &gap->open, &frame, sizeof frame);
}

static bool key_names_total(unsigned key)
{
	return key == KEY_FILE || key == KEY_OP || key == KEY_WIN || key == KEY_ERROR;
}

static struct gap_total total_of(const struct gap *gap, const struct line *line, uint32_t parent)
{
	int64_t dur = GREATER(line->dur, 0);
	struct gap_total total = {
		{line->site, parent, line->name, line->comm, (uint8_t)line->kind, .peer = NONE, .tag = LINE_NO_TAG},
		gap->latest,
		.count = 1,
		.dur = dur,
		.min = dur,
		.max = dur,
		.bytes = line->bytes,
		.in = NONE};
	if (!line->pairs.keys[0])
		return total;
	copy_pairs(&total.key, line, key_names_total);
	total.in = value_in(line, KEY_IN, NONE);
	int64_t repeat = value_in(line, KEY_REPEAT, 1);
	if (repeat > 1) {
		total.count = repeat;
		total.min = value_in(line, KEY_MIN, dur / repeat);
		total.max = value_in(line, KEY_MAX, dur / repeat);
	}
	return total;
}

static void take_call(struct gap *gap, const struct line *line)
{
	struct gap_total total = total_of(gap, line, parent_of(gap, gap->latest, gap->latest + line->dur));
	int64_t end = gap->latest + (total.count == 1 ? total.dur : 0);
	open_frame(gap, (struct gap_frame){sum_into(gap, &gap->totals, &total), true, end});
	if (line->pairs.keys[0] == KEY_LEVEL)
		gap->head.level = line->pairs.values[0] != 0;
}

/* The total of the call that the line is of. NULL if that call lies before the gap, or is of another thread. */
static struct gap_total *call_of(const struct gap *gap, const struct line *line)
{
	const struct gap_frame *frames = BUFFER_ITEMS(&gap->open, struct gap_frame);
	for (size_t depth = BUFFER_COUNT(&gap->open, struct gap_frame); depth-- && frames[depth].is_call;) {
		struct gap_total *call = total_at(gap, frames[depth].total);
		if (call->key.name == line->name && call->key.site == line->site)
			return call;
	}
	return NULL;
}

static uint32_t place_of(struct gap *gap, const struct gap_total *call)
{
	return call ? (uint32_t)(call - total_at(gap, 1)) + 1 : parent_of(gap, gap->latest, gap->latest);
}

static void take_transfer(struct gap *gap, const struct line *line)
{
	struct gap_total total = total_of(gap, line, place_of(gap, call_of(gap, line)));
	total.key.peer = line->kind == KIND_COLL ? NONE : line->peer;
	if (line->kind == KIND_SEND && line->bytes > 0)
		total.key.variety = (uint16_t)(64 - __builtin_clzll((uint64_t)line->bytes));
	sum_into(gap, &gap->totals, &total);
	if (line->kind == KIND_SEND || line->kind == KIND_COLL)
		count_line(gap, line, line->kind == KIND_SEND ? KEY_SEND : KEY_COLL, 1);
	if (line->kind == KIND_COLL && line_request(line))
		map_try(&gap->collectives, &(int64_t){line_request(line)});
}

static void take_post(struct gap *gap, const struct line *line)
{
	struct gap_post *post = map_try(&gap->posts, &(int64_t){line_request(line)});
	if (post)
		post->line = *line;
	gap->failed |= !post;
}

/* A receive that is freed may still take a message, and so stays a post. */
static void end_request(struct gap *gap, const struct line *end)
{
	int64_t request = line_request(end);
	bool has_message = end->kind == KIND_RECV ||
			   (end->pairs.keys[1] == KEY_SKIPPED && (end->peer != NONE || value_in(end, KEY_WILDCARD, 0)));
	bool has_failed = end->pairs.keys[1] == KEY_CANCELLED || end->pairs.keys[1] == KEY_ERROR;
	if (!has_message && !has_failed)
		return;
	struct gap_post *post = request ? map_find(&gap->posts, &request) : NULL;
	if (post)
		map_remove(&gap->posts, post);
	if (request && !post) {
		struct line done = line_of_unseen_end(end);
		push(gap, &gap->kept, &done, sizeof done);
	} else if (has_message) {
		count_line(gap, end, KEY_RECV, 1);
	}
}

static uint32_t ended_by(struct gap *gap, const struct line *end)
{
	if (end->kind == KIND_RECV)
		return ENDED_RECV;
	int64_t *collective = map_find(&gap->collectives, &(int64_t){line_request(end)});
	if (collective)
		map_remove(&gap->collectives, collective);
	return collective ? ENDED_COLL : ENDED_SEND;
}

/* What is received counts among the bytes of its call. */
static void take_end(struct gap *gap, const struct line *line)
{
	struct gap_total *call = call_of(gap, line);
	uint32_t ended = ended_by(gap, line);
	if (call) {
		call->ended |= ended;
		call->bytes = line->bytes == NONE ? call->bytes : GREATER(call->bytes, 0) + line->bytes;
	} else if (line->bytes > 0) {
		struct gap_total bytes = total_of(gap, line, place_of(gap, NULL));
		bytes.key.kind = KIND_DONE;
		sum_into(gap, &gap->totals, &bytes);
	}
	end_request(gap, line);
}

static void hold(struct gap *gap, struct gap_total line)
{
	line.key.parent = parent_of(gap, line.time, line.time);
	line.key.is_held = true;
	open_frame(gap, (struct gap_frame){.total = sum_into(gap, &gap->totals, &line)});
}

/* The region's own totals are the last. They are taken out, and added to those of its earlier visits. */
static void end_region(struct gap *gap, uint32_t first, int64_t time)
{
	gap->moved.length = 0;
	push(gap, &gap->moved, total_at(gap, first), (gap->totals.count + 1 - first) * sizeof(struct gap_total));
	if (gap->failed)
		return;
	while (gap->totals.count >= first)
		map_remove(&gap->totals, total_at(gap, (uint32_t)gap->totals.count));
	struct gap_total *region = BUFFER_ITEMS(&gap->moved, struct gap_total);
	region->key.is_held = false;
	region->dur = region->min = region->max = GREATER(time - region->time, 0);
	BUFFER_EACH (&gap->moved, struct gap_total, total) {
		if (total->key.parent >= first)
			total->key.parent = region[total->key.parent - first].place;
		total->place = sum_into(gap, &gap->totals, total);
	}
}

/* The total of a frame, if that is an open region. */
static const struct gap_total *region_in(const struct gap *gap, const struct gap_frame *frame)
{
	const struct gap_total *total = total_at(gap, frame->total);
	return total->key.kind == KIND_ENTER ? total : NULL;
}

/* As in nesting.h, it ends the innermost region of its name, and all inside that. */
static void leave(struct gap *gap, struct gap_total line)
{
	const struct gap_frame *own = NULL;
	bool is_inside = false;
	BUFFER_EACH (&gap->open, struct gap_frame, frame) {
		const struct gap_total *region = region_in(gap, frame);
		is_inside |= region != NULL;
		own = region && region->key.name == line.key.name ? frame : own;
	}
	if (!is_inside) {
		parent_of(gap, INT64_MAX, INT64_MAX);
		hold(gap, line);
	}
	for (const struct gap_frame *frame; own && !gap->failed && (frame = innermost(gap)) && frame >= own;) {
		gap->open.length -= sizeof *frame;
		if (!frame->is_call)
			end_region(gap, frame->total, line.time);
	}
}

/* A visit that its `enter` stands for, a flush, a mark, or the entries of a throttled region. */
static void take_plain(struct gap *gap, const struct line *line)
{
	const struct gap_frame *frame = innermost(gap);
	while (frame && frame->is_call) /* a flush may come between a call and its ends, so it ends no call */
		frame = frame == BUFFER_ITEMS(&gap->open, struct gap_frame) ? NULL : frame - 1;
	uint32_t parent = line->kind == KIND_ENTER ? parent_of(gap, gap->latest, gap->latest)
			  : frame		   ? frame->total
						   : 0;
	struct gap_total total = total_of(gap, line, parent);
	if (line->kind == KIND_COUNT)
		total.count = value_in(line, KEY_SKIPPED, 0);
	if (total.count > 0)
		sum_into(gap, &gap->totals, &total);
}

static void take_kept(struct gap *gap, const struct line *line)
{
	if (line->kind == KIND_DEF && line->peer != NONE && value_in(line, KEY_WIN, 0))
		count_line(gap, line, KEY_DEF, 1);
	else if (line->kind == KIND_DONE)
		end_request(gap, line);
	else
		push(gap, &gap->kept, line, sizeof *line);
}

static void take_region(struct gap *gap, const struct line *line)
{
	if (line->kind == KIND_LEAVE)
		leave(gap, total_of(gap, line, 0));
	else if (line->dur)
		take_plain(gap, line);
	else
		hold(gap, total_of(gap, line, 0));
}

static void take_skip(struct gap *gap, const struct line *line)
{
	count_line(gap, line, line->pairs.keys[0], line->pairs.values[0]);
}

static void widen(struct gap *gap, int64_t from, int64_t until, int64_t lines)
{
	if (!gap->head.lines)
		gap->head.from = from;
	gap->head.until = GREATER(gap->head.until, until);
	gap->head.lines += lines;
}

void gap_add(struct gap *gap, const struct line *line)
{
	static void (*const takers[KINDS])(struct gap *, const struct line *) = {
		[KIND_CALL] = take_call,    [KIND_SEND] = take_transfer, [KIND_POST] = take_post,
		[KIND_RECV] = take_end,	    [KIND_DONE] = take_end,	 [KIND_COLL] = take_transfer,
		[KIND_PUT] = take_transfer, [KIND_GET] = take_transfer,	 [KIND_ACC] = take_transfer,
		[KIND_IO] = take_transfer,  [KIND_ENTER] = take_region,	 [KIND_LEAVE] = take_region,
		[KIND_FLUSH] = take_plain,  [KIND_DEF] = take_kept,	 [KIND_SPAWN] = take_kept,
		[KIND_MARK] = take_plain,   [KIND_COUNT] = take_plain,	 [KIND_SKIP] = take_skip};
	if (gap->failed || line->kind >= KINDS || !takers[line->kind])
		return;
	gap->latest = GREATER(gap->latest, line->time);
	widen(gap, gap->latest, gap->latest + (line->kind == KIND_FLUSH ? 0 : GREATER(line->dur, 0)), 1);
	takers[line->kind](gap, line);
}

static void add_totals(struct gap *gap, struct gap_total *totals, size_t count, uint32_t root)
{
	for (struct gap_total *total = totals; total < totals + count && !gap->failed; total++) {
		if (!total->key.is_held) {
			uint32_t parent = total->key.parent;
			total->key.parent = parent && parent <= total - totals ? totals[parent - 1].place : root;
			total->place = sum_into(gap, &gap->totals, total);
			continue;
		}
		(total->key.kind == KIND_ENTER ? hold : leave)(gap, *total);
		total->place = innermost(gap) ? innermost(gap)->total : 0;
	}
}

void gap_add_gap(struct gap *gap, struct gap *next)
{
	gap->failed |= next->failed;
	if (!next->head.lines)
		return;
	widen(gap, next->head.from, next->head.until, next->head.lines);
	gap->head.level = next->head.level == NONE ? gap->head.level : next->head.level;
	add_totals(gap, BUFFER_ITEMS(&next->totals.items, struct gap_total),
		   BUFFER_COUNT(&next->totals.items, struct gap_total),
		   parent_of(gap, next->head.from, next->head.until));
	if (next->head.lost_tags && !gap->head.lost_tags)
		lose_tags(gap, true);
	MAP_EACH (&next->counts, struct gap_total, count)
		add_count(gap, count);
	BUFFER_EACH (&next->kept, struct line, line)
		take_kept(gap, line);
	MAP_EACH (&next->posts, struct gap_post, post)
		take_post(gap, &post->line);
}
