#include "filters/views/flights.h"

#include <stdlib.h>

#include "filters/views/cut.h"
#include "monitor/trace/map.h"

struct channel {
	struct channel_key {
		int32_t from, to;
		int64_t tag;
		const struct word *comm;
	} key;
	int64_t flying;	      /* sent and not received, so far. A wrong clock makes it negative. */
	int64_t early;	      /* the same at the edge */
	struct buffer offers; /* of struct offer: the earliest receives so far */
};

/* A receive that could take an early message. */
struct offer {
	int64_t order;	/* of posting */
	int64_t number; /* among the window's `recv` lines; NONE if it completes later */
};

struct post {
	struct post_key {
		int64_t node, request;
	} key;
	int64_t order;
	struct event event;
};

struct flights {
	struct trace *trace;
	bool counted;
	const struct word *world;
	struct map channels, posts;
	int64_t postings, receives;
	struct buffer chosen; /* of int64_t: numbers of receives, the last first */
};

struct flights *flights_open(struct trace *trace, bool counted)
{
	struct flights *flights = allocate(1, sizeof *flights);
	*flights = (struct flights){.trace = trace,
				    .counted = counted,
				    .world = word_of("world"),
				    .channels = MAP_OF(struct channel),
				    .posts = MAP_OF(struct post)};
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
	return event->kind == KIND_POST || !event->attrs || !(event_is_cut(event) || attrs_has(event, "unmatched"));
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

void flights_reach_edge(struct flights *flights, struct buffer *posts)
{
	MAP_EACH (&flights->channels, struct channel, channel)
		channel->early = channel->flying;
	map_sort(&flights->posts, by_posting);
	MAP_EACH (&flights->posts, struct post, post)
		*BUFFER_PUSH(posts, struct event) = post->event;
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

static int by_order(const void *a, const void *b)
{
	return ORDER(((const struct offer *)a)->order, ((const struct offer *)b)->order);
}

static void keep_earliest(struct channel *channel)
{
	BUFFER_SORT(&channel->offers, struct offer, by_order);
	channel->offers.length = LESSER(channel->offers.length, GREATER(channel->early, 0) * sizeof(struct offer));
}

static void add_offer(struct flights *flights, const struct event *event, struct offer offer)
{
	struct channel *channel = known_channel(flights, event);
	if (!channel || channel->early <= 0)
		return;
	*BUFFER_PUSH(&channel->offers, struct offer) = offer;
	if (BUFFER_COUNT(&channel->offers, struct offer) > 2 * (size_t)channel->early)
		keep_earliest(channel);
}

void flights_offer(struct flights *flights, const struct event *event)
{
	int64_t order = follow_request(flights, event);
	if (event->kind == KIND_RECV)
		add_offer(flights, event, (struct offer){order, flights->receives++});
}

static int last_first(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)b, *(const int64_t *)a);
}

void flights_choose(struct flights *flights)
{
	MAP_EACH (&flights->posts, struct post, post)
		add_offer(flights, &post->event, (struct offer){post->order, NONE});
	MAP_EACH (&flights->channels, struct channel, channel) {
		keep_earliest(channel);
		BUFFER_EACH (&channel->offers, struct offer, offer)
			if (offer->number != NONE)
				*BUFFER_PUSH(&flights->chosen, int64_t) = offer->number;
	}
	BUFFER_SORT(&flights->chosen, int64_t, last_first);
	flights->receives = 0;
}

bool flights_cross(struct flights *flights, const struct event *event)
{
	if (event->kind == KIND_SEND) {
		struct channel *channel = known_channel(flights, event);
		return channel && channel->early < 0 && channel->early++;
	}
	size_t left = BUFFER_COUNT(&flights->chosen, int64_t);
	bool chosen = left && BUFFER_ITEMS(&flights->chosen, int64_t)[left - 1] == flights->receives;
	flights->chosen.length -= chosen ? sizeof(int64_t) : 0;
	flights->receives++;
	return chosen;
}

void flights_close(struct flights *flights)
{
	MAP_EACH (&flights->channels, struct channel, channel)
		buffer_free(&channel->offers);
	map_free(&flights->channels);
	map_free(&flights->posts);
	buffer_free(&flights->chosen);
	free(flights);
}
