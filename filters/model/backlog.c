#include "filters/model/backlog.h"

#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/comms.h"
#include "monitor/trace/checkpoint.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

/* What open posts ask for. */
struct backlog_channel {
	struct channel key;
	int64_t posts;
	int64_t received; /* the latest time at which a message that fits was, or NONE */
};

struct backlog backlog_open(struct trace *trace)
{
	return (struct backlog){trace,
				MAP_OF(struct channel_count),
				MAP_OF(struct channel_count),
				PAGED_MAP_OF(struct round_count, COMMS_IN_USE * trace->node_count),
				MAP_OF(struct open_post),
				MAP_OF(struct backlog_channel),
				.early_ends = MAP_OF(struct open_post)};
}

void backlog_close(struct backlog *backlog)
{
	struct map *maps[] = {&backlog->flying, &backlog->wildcards, &backlog->posts, &backlog->awaited,
			      &backlog->early_ends};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
	paged_map_free(&backlog->rounds);
}

static bool on_threads(const struct backlog *backlog, int32_t node)
{
	return trace_node(backlog->trace, node)->receivers > 1;
}

static void note_receipt(struct backlog *backlog, const struct channel *channel, int64_t time)
{
	struct channel fitting[WILDCARDS_MAX + 1] = {*channel};
	for (size_t i = backlog->awaited.count ? 1 + channel_wildcards(channel, fitting + 1) : 0; i-- > 0;) {
		struct backlog_channel *awaited = map_find(&backlog->awaited, &fitting[i]);
		if (awaited)
			awaited->received = GREATER(awaited->received, time);
	}
}

static void forget_post(struct backlog *backlog, struct open_post *post)
{
	struct channel asked = channel_of(&post->line, false);
	struct backlog_channel *awaited = map_find(&backlog->awaited, &asked);
	if (!--awaited->posts)
		map_remove(&backlog->awaited, awaited);
	map_remove(&backlog->posts, post);
}

static void open_post(struct backlog *backlog, struct request_of_node key, const struct event *line)
{
	struct channel asked = channel_of(line, false);
	struct backlog_channel *awaited = map_get(&backlog->awaited, &asked);
	if (!awaited->posts++)
		awaited->received = NONE;
	*(struct open_post *)map_get(&backlog->posts, &key) = (struct open_post){key, backlog->postings++, *line};
}

/* Threads are read in turns, so a request's end may come before its post. A `recv` has been counted by then. */
static struct posting take_post(struct backlog *backlog, struct request_of_node key, const struct event *line)
{
	struct open_post *end = map_find(&backlog->early_ends, &key);
	struct posting posting = {.fate = POSTING_VOID};
	if (!end || end->line.time < line->time) {
		open_post(backlog, key, line);
		return posting;
	}
	if (end->line.kind == KIND_DONE)
		posting = posting_ended(posting_asked(line), &end->line);
	map_remove(&backlog->early_ends, end);
	return posting;
}

struct posting backlog_follow(struct backlog *backlog, const struct event *line, int64_t *order)
{
	struct posting posting = {.fate = POSTING_VOID};
	struct request_of_node key = {line->node, event_request(line)};
	struct open_post *post = key.request == NO_REQUEST ? NULL : map_find(&backlog->posts, &key);
	*order = post ? post->order : key.request == NO_REQUEST ? backlog->postings : NONE;
	if (post || line->kind == KIND_RECV || line->kind == KIND_SKIP)
		posting = posting_ended(post ? posting_asked(&post->line) : posting, line);
	if (post)
		forget_post(backlog, post);
	if (key.request != NO_REQUEST && line->kind == KIND_POST)
		posting = take_post(backlog, key, line);
	else if (key.request != NO_REQUEST && !post && (line->kind == KIND_RECV || !event_is_plain(line)) &&
		 on_threads(backlog, line->node))
		((struct open_post *)map_get(&backlog->early_ends, &key))->line = *line;
	if (posting.fate != POSTING_VOID)
		note_receipt(backlog, &posting.channel, line->time);
	return posting;
}

/* Only an invented trace has the calls of collectives without `coll` lines, and then those count. */
static bool pairs_by_order(const struct trace *trace, const struct sequence *sequence)
{
	if (sequence->kind != KIND_CALL)
		return sequence->variant != VARIANT_CUT;
	struct call_type type = call_type(sequence->name);
	if (type.class != CALL_COLLECTIVE)
		return type.shape != SHAPE_NONE && type.class != CALL_INIT;
	return !type.nonblocking && sequence->variant != VARIANT_CUT && !(trace->kinds & KIND_BIT(KIND_COLL));
}

static void count_round(struct backlog *backlog, struct round_key key, int64_t more)
{
	if (!pairs_by_order(backlog->trace, &key.sequence))
		return;
	if (key.sequence.kind == KIND_CALL)
		key.sequence.number = key.sequence.variant = 0;
	key.sequence.comm = key.sequence.comm ?: ident_of("world");
	key.object = key.sequence.window ?: key.sequence.comm;
	int64_t *count = &((struct round_count *)paged_map_get(&backlog->rounds, &key))->count;
	*count = more > 0 ? LESSER(*count, TIME_MAX - more) + more : *count + more;
}

void backlog_uncount(struct backlog *backlog, const struct event *line)
{
	struct round_key key = {.node = line->node};
	if (sequence_of(line, &key.sequence) && call_type(line->name).class != CALL_COLLECTIVE)
		count_round(backlog, key, -1);
}

/* A message to or from a node that the trace lacks has no partner in any case. */
static void count_messages(struct backlog *backlog, const struct channel *channel, int64_t sent)
{
	if (trace_node(backlog->trace, channel->from) && trace_node(backlog->trace, channel->to))
		channel_count_add(&backlog->flying, channel, sent);
}

static void take_line(const struct event *line, void *context)
{
	struct backlog *backlog = context;
	struct round_key key = {.node = line->node};
	int64_t order, count = sequence_of(line, &key.sequence);
	if (count && key.sequence.kind == KIND_SEND) {
		struct channel channel = channel_of_sequence(&key.sequence, line->node);
		count_messages(backlog, &channel, key.sequence.variant == VARIANT_CUT ? 0 : count);
	} else if (count && key.sequence.kind != KIND_RECV) {
		count_round(backlog, key, count);
	} else if (RECEIVE_KINDS & KIND_BIT(line->kind)) {
		struct posting got = backlog_follow(backlog, line, &order);
		if (got.fate != POSTING_VOID && got.wild)
			channel_count_add(&backlog->wildcards, &got.channel, got.count);
		else if (got.fate != POSTING_VOID)
			count_messages(backlog, &got.channel, -got.count);
	}
}

/* The lines of the nodes that come to the window later than the first. */
static int take_stragglers(struct backlog *backlog, struct window window)
{
	struct selection lines = {
		.from = window.from, .until = window_latest_start(window, backlog->trace), .quiet = true};
	if (lines.until == lines.from)
		return 0;
	struct scan *scan = scan_open(backlog->trace, lines);
	for (const struct event *line; (line = scan_next(scan));)
		if (line->time < window_on(window, backlog->trace, line->node).from)
			take_line(line, backlog);
	return scan_close(scan);
}

int backlog_count(struct backlog *backlog, struct window window)
{
	if (checkpoints_scan(backlog->trace, window.from, take_line, backlog) < 0 ||
	    take_stragglers(backlog, window) < 0)
		return -1;
	return paged_map_status(&backlog->rounds);
}

static int by_posting(const void *left, const void *right)
{
	const struct open_post *a = left, *b = right;
	return ORDER(a->key.node, b->key.node) ?: ORDER(a->line.time, b->line.time) ?: ORDER(a->order, b->order);
}

void backlog_sort(struct backlog *backlog)
{
	map_sort(&backlog->posts, by_posting);
}

bool backlog_may_be_overtaken(const struct backlog *backlog, const struct open_post *post)
{
	struct channel asked = channel_of(&post->line, false);
	const struct backlog_channel *awaited = map_find(&backlog->awaited, &asked);
	return awaited->received >= post->line.time || on_threads(backlog, post->line.node);
}
