#include "filters/views/flights.h"

#include <stdlib.h>

#include "filters/views/cut.h"
#include "monitor/trace/map.h"

struct channel {
	struct channel_key {
		int32_t from, to;
		int64_t tag;
		const struct ident *comm;
	} key;
	int64_t flying;	      /* sent and not received, so far. A wrong clock makes it negative. */
	int64_t early;	      /* the same at the edge */
	struct buffer offers; /* of int64_t: the earliest receives so far, by their places in the order of posting */
};

struct post {
	struct post_key {
		int64_t node, request;
	} key;
	int64_t order;
	struct event event;
};

struct taker {
	struct taker_key {
		int64_t node, order;
	} key;
};

struct flights {
	struct trace *trace;
	bool counted;
	const struct ident *world;
	struct map channels, posts;
	int64_t postings, postings_at_edge;
	struct buffer posts_at_edge; /* of struct post */
	struct map takers;	     /* the receives that take the early messages */
};

struct flights *flights_open(struct trace *trace, bool counted)
{
	struct flights *flights = allocate(1, sizeof *flights);
	*flights = (struct flights){.trace = trace,
				    .counted = counted,
				    .world = ident_of("world"),
				    .channels = MAP_OF(struct channel),
				    .posts = MAP_OF(struct post),
				    .takers = MAP_OF(struct taker)};
	return flights;
}

/* False for a line that matching will not pair in any case. */
static bool find_key(const struct flights *flights, const struct event *event, struct channel_key *key)
{
	bool sends = event->kind == KIND_SEND;
	*key = (struct channel_key){sends ? event->node : event->peer, sends ? event->peer : event->node, event->tag,
				    event->comm ?: flights->world};
	if (event->peer == NONE || !trace_node(flights->trace, event->peer))
		return false;
	return !event->attrs || !(event_is_cut(event) || attrs_has(event, "unmatched"));
}

static struct channel *known_channel(const struct flights *flights, const struct event *event)
{
	struct channel_key key;
	return flights->channels.count && find_key(flights, event, &key) ? map_find(&flights->channels, &key) : NULL;
}

/* Only channels with something on them are kept, since a program may use a new tag for each message. */
static void move_message(struct flights *flights, const struct event *event, bool inside)
{
	struct channel_key key;
	if (!find_key(flights, event, &key))
		return;
	struct channel *channel = map_get(&flights->channels, &key);
	if (event->kind == KIND_SEND)
		channel->flying++;
	else if (channel->flying > 0 || flights->counted)
		channel->flying--;
	else if (inside)
		channel->early++;
	if (!channel->flying && !channel->early)
		map_remove(&flights->channels, channel);
}

/* Follows a `post`, `recv` or `done` line, and gives its place in the order of posting. */
static int64_t follow_request(struct flights *flights, const struct event *event)
{
	struct post_key key = {event->node, event->attrs ? attrs_number(event, "req", NONE) : NONE};
	if (key.request < 0)
		return flights->postings++;
	if (event->kind == KIND_POST) {
		*(struct post *)map_get(&flights->posts, &key) = (struct post){key, flights->postings, *event};
		return flights->postings++;
	}
	struct post *post = map_find(&flights->posts, &key);
	if (!post) /* posted before all that was seen; requests are numbered in order */
		return INT64_MIN + key.request;
	int64_t order = post->order;
	map_remove(&flights->posts, post);
	return order;
}

void flights_count(struct flights *flights, const struct event *event)
{
	if (event->kind == KIND_SEND || event->kind == KIND_RECV)
		move_message(flights, event, false);
	if (event->kind != KIND_SEND)
		follow_request(flights, event);
}

static int by_posting(const void *a, const void *b)
{
	return ORDER(((const struct post *)a)->order, ((const struct post *)b)->order);
}

void flights_reach_edge(struct flights *flights)
{
	MAP_EACH (&flights->channels, struct channel, channel)
		channel->early = channel->flying;
	map_sort(&flights->posts, by_posting);
	MAP_EACH (&flights->posts, struct post, post)
		*BUFFER_PUSH(&flights->posts_at_edge, struct post) = *post;
	flights->postings_at_edge = flights->postings;
}

void flights_infer(struct flights *flights, const struct event *event)
{
	move_message(flights, event, true);
}

bool flights_any(const struct flights *flights)
{
	MAP_EACH (&flights->channels, struct channel, channel)
		if (channel->early > 0)
			return true;
	return false;
}

static int ascending(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void keep_earliest(struct channel *channel)
{
	BUFFER_SORT(&channel->offers, int64_t, ascending);
	channel->offers.length = LESSER(channel->offers.length, GREATER(channel->early, 0) * sizeof(int64_t));
}

static void add_offer(struct flights *flights, const struct event *event, int64_t order)
{
	struct channel *channel = known_channel(flights, event);
	if (!channel || channel->early <= 0)
		return;
	*BUFFER_PUSH(&channel->offers, int64_t) = order;
	if (BUFFER_COUNT(&channel->offers, int64_t) > 2 * (size_t)channel->early)
		keep_earliest(channel);
}

void flights_offer(struct flights *flights, const struct event *event)
{
	int64_t order = follow_request(flights, event);
	if (event->kind == KIND_RECV)
		add_offer(flights, event, order);
}

static bool takes_early(const struct flights *flights, int32_t node, int64_t order)
{
	return map_find(&flights->takers, &(struct taker_key){node, order});
}

void flights_choose(struct flights *flights, struct buffer *open_posts)
{
	MAP_EACH (&flights->posts, struct post, post)
		add_offer(flights, &post->event, post->order);
	MAP_EACH (&flights->channels, struct channel, channel) {
		keep_earliest(channel);
		BUFFER_EACH (&channel->offers, int64_t, order)
			map_get(&flights->takers, &(struct taker_key){channel->key.to, *order});
	}
	/* Back to the edge, so that the last pass gives each receive the same place. */
	map_free(&flights->posts);
	flights->postings = flights->postings_at_edge;
	BUFFER_EACH (&flights->posts_at_edge, struct post, post) {
		*(struct post *)map_get(&flights->posts, &post->key) = *post;
		if (takes_early(flights, post->event.node, post->order))
			attrs_set_number(&post->event, "cut", 1);
		*BUFFER_PUSH(open_posts, struct event) = post->event;
	}
}

bool flights_cross(struct flights *flights, const struct event *event)
{
	if (event->kind == KIND_SEND) {
		struct channel *channel = known_channel(flights, event);
		return channel && channel->early < 0 && channel->early++;
	}
	return flights->takers.count && takes_early(flights, event->node, follow_request(flights, event));
}

void flights_close(struct flights *flights)
{
	MAP_EACH (&flights->channels, struct channel, channel)
		buffer_free(&channel->offers);
	map_free(&flights->channels);
	map_free(&flights->posts);
	map_free(&flights->takers);
	buffer_free(&flights->posts_at_edge);
	free(flights);
}
