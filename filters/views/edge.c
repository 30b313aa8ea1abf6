#include "filters/views/edge.h"

#include <stdlib.h>

#include "filters/model/backlog.h"
#include "filters/model/cut.h"
#include "filters/model/wildcards.h"
#include "filters/views/rounds.h"
#include "filters/views/tagless.h"
#include "monitor/trace/scan.h"

struct edge {
	struct trace *trace;
	struct window window;
	struct backlog backlog;
	struct paged_map sizes; /* of struct comm_size */
};

/* The open posts of one node, in order. */
struct posts {
	const struct open_post *first, *end;
};

/* Receives that were posted after an open one, and have ended before the window. */
struct overtakers {
	struct overtakers_key {
		const struct open_post *after;
		struct channel channel;
	} key;
	int64_t count;
};

struct edge *edge_find(struct trace *trace, struct window window)
{
	struct edge *edge = allocate(1, sizeof *edge);
	*edge = (struct edge){trace, window, backlog_open(trace), PAGED_MAP_OF(struct comm_size, trace->node_count)};
	if (window.from > trace->end || backlog_count(&edge->backlog, window) == 0)
		return edge;
	edge_free(edge);
	return NULL;
}

void edge_carry(struct edge *edge, const struct event *line)
{
	if (line->kind == KIND_CALL)
		backlog_uncount(&edge->backlog, line);
	else if (event_defines(line, "comm"))
		rounds_note_size(&edge->sizes, line);
}

static struct window window_of(const struct edge *edge, const struct open_post *post)
{
	return window_on(edge->window, edge->trace, post->line.node);
}

/* Steps from node to node. Start with zeroed `posts`. */
static bool next_node(const struct backlog *backlog, struct posts *posts)
{
	const struct open_post *all = BUFFER_ITEMS(&backlog->posts.items, struct open_post);
	size_t at = posts->end ? (size_t)(posts->end - all) : 0, count = backlog->posts.count;
	if (at == count)
		return false;
	for (posts->first = &all[at]; at < count && all[at].key.node == posts->first->key.node;)
		at++;
	posts->end = all + at;
	return true;
}

/* True if the receive's channel is known. */
static int decide(struct edge *edge, struct channel *channel)
{
	const struct wildcards *wildcards = wildcards_of(edge->trace);
	return wildcards ? wildcards_decide(wildcards, channel) : -1;
}

static bool is_line_of(const struct open_post *post, const struct event *line)
{
	return line->kind == KIND_POST && line->time == post->line.time && event_request(line) == post->key.request;
}

/* Counts do not tell where an open receive stands among those that have ended, so this reads the node again from its
 * post. `again` is a second backlog for that. */
static int find_overtakers(struct edge *edge, struct posts posts, struct backlog *again, struct map *found)
{
	while (posts.first < posts.end && !backlog_may_be_overtaken(&edge->backlog, posts.first))
		posts.first++;
	if (posts.first == posts.end)
		return 0;
	int64_t *orders = allocate((size_t)(posts.end - posts.first), sizeof *orders), order;
	struct scan *scan =
		scan_open(edge->trace,
			  (struct selection){trace_node(edge->trace, posts.first->line.node), RECEIVE_KINDS,
					     posts.first->line.time, window_of(edge, posts.first).from, .quiet = true});
	size_t met = 0;
	for (const struct event *line; (line = scan_next(scan));) {
		if (posts.first + met < posts.end && is_line_of(posts.first + met, line))
			orders[met++] = again->postings;
		struct posting got = backlog_follow(again, line, &order);
		size_t earlier = got.fate == POSTING_VOID ? 0 : met;
		while (earlier && orders[earlier - 1] >= order)
			earlier--;
		if (!earlier || (got.wild && decide(edge, &got.channel) <= 0))
			continue;
		struct overtakers_key key = {posts.first + earlier - 1, got.channel};
		int64_t *count = &((struct overtakers *)map_get(found, &key))->count;
		*count = LESSER(*count, TIME_MAX - got.count) + got.count;
	}
	free(orders);
	return scan_close(scan);
}

static void add_skip(struct buffer *lines, const struct channel *channel, int64_t sent)
{
	struct sequence sequence = channel_sequence(channel, sent > 0 ? KIND_SEND : KIND_RECV);
	*BUFFER_PUSH(lines, struct event) =
		skip_line(&sequence, sent > 0 ? channel->from : channel->to, 0, llabs(sent));
}

static void add_undecided(struct buffer *lines, const struct channel *channel, int64_t receives)
{
	struct sequence unknown = channel_sequence(channel, KIND_RECV);
	unknown.variant = VARIANT_WILDCARD;
	unknown.number = 1;
	*BUFFER_PUSH(lines, struct event) = skip_line(&unknown, channel->to, 0, receives);
}

static int add_wildcards(struct edge *edge, struct buffer *lines)
{
	MAP_EACH (&edge->backlog.wildcards, struct channel_count, takers) {
		struct channel channel = takers->key;
		int decided = decide(edge, &channel);
		if (decided < 0)
			return -1;
		if (decided)
			channel_count_add(&edge->backlog.flying, &channel, -takers->count);
		else
			add_undecided(lines, &channel, takers->count);
	}
	return 0;
}

static int add_tagless(struct edge *edge, struct buffer *lines)
{
	struct map unknown = MAP_OF(struct channel_count);
	int result = tagless_recover(&edge->backlog, edge->window, &unknown);
	MAP_EACH (&unknown, struct channel_count, flying)
		add_undecided(lines, &flying->key, llabs(flying->count));
	map_free(&unknown);
	return result;
}

static int by_post(const void *left, const void *right)
{
	const struct overtakers_key *a = left, *b = right;
	return ORDER(a->after, b->after) ?: channel_compare(&a->channel, &b->channel);
}

static int by_channel(const void *a, const void *b)
{
	return channel_compare(a, b);
}

/* Sorted, so that the lines are the same however the trace is cut into chunks. */
static void add_messages(struct edge *edge, struct map *overtakers, struct buffer *lines)
{
	struct backlog *backlog = &edge->backlog;
	MAP_EACH (overtakers, struct overtakers, later)
		channel_count_add(&backlog->flying, &later->key.channel, later->count);
	map_sort(&backlog->flying, by_channel);
	MAP_EACH (&backlog->flying, struct channel_count, flying)
		add_skip(lines, &flying->key, flying->count);
	map_sort(overtakers, by_post);
	const struct overtakers *later = BUFFER_ITEMS(&overtakers->items, struct overtakers);
	size_t next = 0;
	MAP_EACH (&backlog->posts, struct open_post, post) {
		*BUFFER_PUSH(lines, struct event) = post->line;
		for (; next < overtakers->count && later[next].key.after == post; next++)
			add_skip(lines, &later[next].key.channel, -later[next].count);
	}
}

int edge_opening_lines(struct edge *edge, struct buffer *lines)
{
	struct backlog again = backlog_open(edge->trace);
	struct map overtakers = MAP_OF(struct overtakers);
	backlog_sort(&edge->backlog);
	map_sort(&edge->backlog.wildcards, by_channel);
	int result = rounds_add_lines(&edge->backlog, &edge->sizes, edge->window, lines) | add_wildcards(edge, lines);
	result |= add_tagless(edge, lines);
	for (struct posts posts = {0}; result == 0 && next_node(&edge->backlog, &posts);)
		result = find_overtakers(edge, posts, &again, &overtakers);
	add_messages(edge, &overtakers, lines);
	map_free(&overtakers);
	backlog_close(&again);
	return result;
}

void edge_follow(struct edge *edge, const struct event *line)
{
	int64_t order;
	if (RECEIVE_KINDS & KIND_BIT(line->kind))
		backlog_follow(&edge->backlog, line, &order);
}

/* Without a line, the post is taken to get the message that it names. */
static void add_outcome(const struct edge *edge, const struct open_post *post, struct event end, struct buffer *lines)
{
	struct posting asked = posting_asked(&post->line), got = posting_ended(asked, &end);
	if (got.fate == POSTING_FREED || (got.fate != POSTING_VOID && !asked.wild))
		return;
	end.kind = KIND_DONE;
	end.time = window_of(edge, post).until;
	end.bytes = NONE;
	attrs_parse(&end, "", 0);
	attrs_set_number(&end, ATTR_REQ, post->key.request);
	attrs_set_number(&end, got.fate == POSTING_VOID ? "cancelled" : "skipped", 1);
	if (got.wild)
		attrs_set_number(&end, ATTR_WILDCARD, 1);
	*BUFFER_PUSH(lines, struct event) = end;
}

/* An open receive that a later one has overtaken has its message already, and only its end tells which. */
static int read_outcomes(struct edge *edge, struct posts posts, struct buffer *lines)
{
	struct map sought = MAP_OF(struct open_post);
	for (const struct open_post *post = posts.first; post < posts.end; post++)
		if (backlog_may_be_overtaken(&edge->backlog, post))
			*(struct open_post *)map_get(&sought, post) = *post;
	struct scan *scan = scan_open(edge->trace,
				      (struct selection){trace_node(edge->trace, posts.first->line.node), RECEIVE_KINDS,
							 window_of(edge, posts.first).until, .quiet = true});
	int result = 0;
	for (const struct event *line; result == 0 && sought.count && (line = scan_next(scan));) {
		struct event end = *line;
		struct open_post *post = map_find(&sought, &(struct request_of_node){end.node, event_request(&end)});
		if (!post)
			continue;
		result = wildcards_fill_in(edge->trace, &end);
		add_outcome(edge, post, end, lines);
		map_remove(&sought, post);
	}
	map_free(&sought);
	return scan_close(scan) | result;
}

int edge_closing_lines(struct edge *edge, struct buffer *lines)
{
	int result = 0;
	backlog_sort(&edge->backlog);
	for (struct posts posts = {0}; result == 0 && next_node(&edge->backlog, &posts);)
		result = read_outcomes(edge, posts, lines);
	return result;
}

void edge_free(struct edge *edge)
{
	backlog_close(&edge->backlog);
	paged_map_free(&edge->sizes);
	free(edge);
}
