#include "filters/match.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "filters/memo.h"
#include "filters/postings.h"
#include "filters/views/cut.h"
#include "monitor/trace/map.h"
#include "monitor/trace/scan.h"

enum side { SENDER, RECEIVER, SIDES };

/* Names one end of a message, whatever the order in which the nodes are read. */
struct end_key {
	int32_t node, side;
	uint64_t ordinal; /* from 1; 0 for an end that has not come */
};

struct lone_end {
	struct end_key key;
};

struct flight {
	struct message message;
	LIST_ENTRY(flight) all;
	struct flight *behind; /* in its channel */
	struct end_key ends[SIDES];
	unsigned holds; /* one for each line that is still to come, and the caller's */
	max_align_t extra[];
};

struct channel_key {
	int32_t from, to;
	int64_t tag;
	const struct ident *comm;
};

/* The ends that wait for a partner. All are of one side. */
struct channel {
	struct channel_key key;
	struct flight *first, *last;
};

struct awaited {
	int64_t key[2];
	struct flight *flight;
};

struct party {
	struct node_of_trace of;
	struct ahead *postings;
	struct map awaited;
	uint64_t ends[SIDES];
};

struct matcher {
	struct trace *trace;
	struct party *parties;
	struct map channels;
	const struct map *foreseen; /* of struct lone_end */
	struct map *freed;	    /* likewise, while they are being looked for */
	LIST_HEAD(, flight) flights;
	struct flight *finished;
	const struct ident *world;
	size_t extra_bytes;
	uint64_t messages;
};

void message_hold(struct message *message)
{
	((struct flight *)message)->holds++;
}

void message_release(struct matcher *matcher, struct message *message)
{
	(void)matcher;
	struct flight *flight = (struct flight *)message;
	if (--flight->holds)
		return;
	LIST_REMOVE(flight, all);
	free(flight);
}

static struct flight *launch(struct matcher *matcher, const struct channel_key *key, const struct ident *comm,
			     bool alone)
{
	struct flight *flight = need(malloc(sizeof *flight + matcher->extra_bytes));
	const struct message_end absent = {.time = NONE, .bytes = NONE};
	*flight = (struct flight){
		.message = {++matcher->messages, key->from, key->to, key->tag, comm, absent, absent, .posted = NONE,
			    .unmatched = alone, .extra = memset(flight->extra, 0, matcher->extra_bytes)},
		.holds = alone ? 1 : 2,
	};
	LIST_INSERT_HEAD(&matcher->flights, flight, all);
	return flight;
}

static struct flight *meet(struct matcher *matcher, const struct channel_key *key, const struct ident *comm,
			   enum side side)
{
	struct channel *channel = map_get(&matcher->channels, key);
	struct flight *flight = channel->first;
	if (flight && !flight->ends[side].ordinal) {
		channel->first = flight->behind;
		if (!channel->first)
			map_remove(&matcher->channels, channel);
		return flight;
	}
	flight = launch(matcher, key, comm, false);
	*(channel->first ? &channel->last->behind : &channel->first) = flight;
	return channel->last = flight;
}

static bool may_have_partner(const struct matcher *matcher, const struct end_key *end, int32_t peer)
{
	const struct node *other = trace_node(matcher->trace, peer);
	if (!other || !(other->kinds & KIND_BIT(end->side == SENDER ? KIND_RECV : KIND_SEND)))
		return false;
	return !matcher->foreseen || !map_find(matcher->foreseen, end);
}

static struct flight *add_end(struct matcher *matcher, struct party *party, enum side side, struct posting other,
			      bool cut)
{
	int32_t node = party->of.node->number;
	struct end_key end = {node, side, ++party->ends[side]};
	struct channel_key key = {side == SENDER ? node : other.peer, side == SENDER ? other.peer : node, other.tag,
				  other.comm ? other.comm : matcher->world};
	struct flight *flight = !cut && may_have_partner(matcher, &end, other.peer)
					? meet(matcher, &key, other.comm, side)
					: launch(matcher, &key, other.comm, true);
	flight->ends[side] = end;
	flight->message.cut = cut;
	if (flight->message.unmatched && matcher->freed && flight->ends[!side].ordinal)
		map_get(matcher->freed, &end);
	return flight;
}

/* A freed receive uses up a send, which then has no `recv` line. */
static void waste(struct matcher *matcher, struct flight *flight)
{
	for (int side = 0; side < SIDES && matcher->freed; side++)
		if (flight->ends[side].ordinal)
			map_get(matcher->freed, &flight->ends[side]);
	flight->message.unmatched = true;
	message_release(matcher, &flight->message);
}

static struct message *post(struct matcher *matcher, struct party *party, const struct event *event,
			    const int64_t key[2])
{
	if (!party->postings)
		party->postings = ahead_open(&postings_source, &party->of);
	const struct posting *posting = ahead_next(party->postings);
	if (!posting || posting->fate == POSTING_VOID)
		return NULL;
	struct flight *flight = add_end(matcher, party, RECEIVER, *posting, false);
	if (posting->fate == POSTING_FREED) {
		waste(matcher, flight);
		return NULL;
	}
	((struct awaited *)map_get(&party->awaited, key))->flight = flight;
	if (event->kind != KIND_POST)
		return NULL;
	flight->message.posted = event->time;
	return &flight->message;
}

static struct flight *claim(struct party *party, const int64_t key[2])
{
	struct awaited *awaited = map_find(&party->awaited, key);
	struct flight *flight = awaited ? awaited->flight : NULL;
	if (awaited)
		map_remove(&party->awaited, awaited);
	return flight;
}

struct message *matcher_take(struct matcher *matcher, const struct event *event)
{
	if (matcher->finished)
		message_release(matcher, &matcher->finished->message);
	matcher->finished = NULL;
	const struct node *node = MATCH_KINDS & KIND_BIT(event->kind) ? trace_node(matcher->trace, event->node) : NULL;
	if (!node)
		return NULL;
	struct party *party = &matcher->parties[node - matcher->trace->nodes];
	struct posting_step step = posting_step(node, event);
	if (step.begins)
		return post(matcher, party, event, step.key);
	if (event->kind != KIND_SEND && event->kind != KIND_RECV)
		return NULL;
	enum side side = event->kind == KIND_SEND ? SENDER : RECEIVER;
	struct flight *flight = step.ends ? claim(party, step.key) : NULL;
	struct posting other = {.peer = event->peer, .tag = event->tag, .comm = event->comm};
	matcher->finished = flight ? flight : add_end(matcher, party, side, other, event_is_cut(event));
	struct message *message = &matcher->finished->message;
	*(side == SENDER ? &message->send : &message->recv) =
		(struct message_end){event->time, event->bytes, event->thread, event->name, event->site};
	return message;
}

static void free_lone_ends(void *ends)
{
	map_free(ends);
	free(ends);
}

static void *find_lone_ends(struct trace *trace)
{
	struct map *ends = allocate(1, sizeof *ends);
	*ends = (struct map)MAP_OF(struct lone_end);
	struct matcher *matcher = matcher_open(trace, 0, false);
	matcher->freed = ends;
	struct scan *scan = scan_open(trace, (struct selection){.kinds = MATCH_KINDS});
	for (const struct event *event; (event = scan_next(scan));)
		matcher_take(matcher, event);
	MAP_EACH (&matcher->channels, struct channel, channel)
		for (struct flight *flight = channel->first; flight; flight = flight->behind)
			map_get(ends, &flight->ends[flight->ends[SENDER].ordinal ? SENDER : RECEIVER]);
	if ((scan_close(scan) | matcher_close(matcher)) == 0)
		return ends;
	free_lone_ends(ends);
	return NULL;
}

struct matcher *matcher_open(struct trace *trace, size_t extra_bytes, bool foresee)
{
	static const struct memo lone_ends = {find_lone_ends, free_lone_ends};
	const struct map *foreseen = foresee ? memo_get(trace, &lone_ends) : NULL;
	if (foresee && !foreseen)
		return NULL;
	struct matcher *matcher = allocate(1, sizeof *matcher);
	*matcher = (struct matcher){trace,
				    allocate(trace->node_count, sizeof(struct party)),
				    MAP_OF(struct channel),
				    foreseen,
				    .world = ident_of("world"),
				    .extra_bytes = extra_bytes};
	for (size_t i = 0; i < trace->node_count; i++)
		matcher->parties[i] = (struct party){{trace, &trace->nodes[i]}, .awaited = MAP_OF(struct awaited)};
	return matcher;
}

int matcher_close(struct matcher *matcher)
{
	int result = 0;
	for (struct party *party = matcher->parties; party < matcher->parties + matcher->trace->node_count; party++) {
		result |= party->postings ? ahead_close(party->postings) : 0;
		map_free(&party->awaited);
	}
	for (struct flight *flight = LIST_FIRST(&matcher->flights), *next; flight; flight = next) {
		next = LIST_NEXT(flight, all);
		free(flight);
	}
	map_free(&matcher->channels);
	free(matcher->parties);
	free(matcher);
	return result;
}
