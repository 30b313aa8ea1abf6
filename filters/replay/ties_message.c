/* Ties up a message once the receiver's rank has all its ends: the send's start and end, the post and the receive. */
#include <string.h>

#include "filters/replay/linker.h"
#include "filters/views/cut.h"

/* A send has stalled if it lasted this many times as long before the post as after it. */
enum { STALL_RATIO = 8 };

struct pairing {
	uint64_t id;
	int64_t bytes;
	struct end sent, ended, posted, probed, received;
	bool synchronous, held, has_ended, has_received;
};

struct send_letter {
	enum letter_type letter;
	int32_t from, to;
	bool synchronous;
	uint32_t comm_length;
	uint64_t id;
	int64_t tag, bytes, partitioned;
	int64_t skipped; /* of a `skip` line, which has no end to come: its count */
	struct end end;	 /* the send's start, or its end */
	char comm[];
};

struct remote_send {
	uint64_t key, ticket;
};

/* Where a message's nodes came back to MPI, having begun it earlier. Few messages have any. */
struct resumption {
	uint64_t key; /* the message's ticket */
	struct end sender, receiver;
};

/* A probe that has found a message waits here for the thread's next receive on that channel. */
struct probe {
	struct probe_key {
		struct channel channel;
		int64_t thread;
	} key;
	struct end end;
};

void messages_open(struct linker *linker)
{
	linker->matcher = matcher_open(linker->graph->share.trace, sizeof(struct pairing), false);
	matcher_park(linker->matcher);
	linker->probes = (struct map)MAP_OF(struct probe);
	linker->remote_sends = (struct map)MAP_OF(struct remote_send);
	linker->resumptions = (struct map)MAP_OF(struct resumption);
}

int messages_close(struct linker *linker)
{
	map_free(&linker->probes);
	map_free(&linker->remote_sends);
	map_free(&linker->resumptions);
	buffer_free(&linker->letter);
	return matcher_close(linker->matcher);
}

static uint16_t message_flags(const struct pairing *pair)
{
	uint16_t flags = TIE_DIRECT | (pair->synchronous ? TIE_SYNCHRONOUS : 0);
	if (!pair->posted.blank || !pair->ended.blank)
		return flags;
	flags |= TIE_POSTED;
	/* With coarse times a post can seem to end a send in the very instant in which its own node was let go. Taken
	 * for causes, such posts can close a cycle. */
	bool prompted = pair->posted.since >= pair->posted.time && !pair->synchronous;
	if (pair->posted.time + prompted > pair->ended.time)
		return flags;
	int64_t waited = pair->posted.time - pair->ended.since;
	bool stalled = waited >= STALL_MIN && waited / STALL_RATIO >= pair->ended.time - pair->posted.time;
	return flags | TIE_HELD | (stalled ? TIE_STALLED : 0);
}

static struct record give_like(const struct record *need, int32_t peer)
{
	return (struct record){RECORD_GIVE,  need->use,	       need->flags,
			       .peer = peer, .key = need->key, .bytes = need->bytes};
}

static void tie_probe(struct linker *linker, const struct message *message, struct record need, struct record *give)
{
	const struct pairing *pair = message->extra;
	need.bytes = 0;
	need.flags = TIE_DIRECT | TIE_PROBE;
	if (pair->probed.time >= pair->sent.time)
		need_fill(linker, message->to, &pair->probed, need, give);
	else
		end_fill(linker, message->to, &pair->probed, NULL);
}

static void tie_up(struct linker *linker, const struct message *message, const struct pairing *pair)
{
	struct graph *graph = linker->graph;
	struct record need = {.use = WAIT_LATE_SENDER,
			      .flags = message_flags(pair),
			      .peer = message->from,
			      .key = pair->id,
			      .given = pair->sent.time,
			      .bytes = pair->bytes,
			      .partners = 1,
			      .hops = 1,
			      .begun = pair->posted.blank ? pair->posted.time : pair->received.time};
	struct record give = give_like(&need, message->to);
	if (pair->probed.blank)
		tie_probe(linker, message, need, &give);
	need_fill(linker, message->to, &pair->received, need, &give);
	end_fill(linker, message->from, &pair->sent, &give);
	graph->coverage.messages++;
	if (pair->received.time < pair->sent.time)
		graph->coverage.backward++;
	else
		graph->quickest = LESSER(graph->quickest, pair->received.time - pair->sent.time);

	if (!(need.flags & TIE_POSTED)) {
		end_fill(linker, message->from, &pair->ended, NULL);
		end_fill(linker, message->to, &pair->posted, NULL);
		return;
	}
	need.use = WAIT_LATE_RECEIVER;
	need.peer = message->to;
	need.key++;
	need.given = pair->posted.time;
	need.begun = pair->sent.time;
	give = give_like(&need, message->from);
	need_fill(linker, message->from, &pair->ended, need, &give);
	end_fill(linker, message->to, &pair->posted, &give);
}

static void leave_out(struct linker *linker, const struct message *message, const struct pairing *pair)
{
	end_fill(linker, message->from, &pair->sent, NULL);
	end_fill(linker, message->from, &pair->ended, NULL);
	end_fill(linker, message->to, &pair->posted, NULL);
	end_fill(linker, message->to, &pair->probed, NULL);
	end_fill(linker, message->to, &pair->received, NULL);
}

static struct pairing *hold(struct message *message)
{
	struct pairing *pair = message->extra;
	if (!pair->held)
		message_hold(message);
	pair->held = true;
	return pair;
}

static void swap_ends(struct end *a, struct end *b)
{
	struct end first = *a;
	*a = *b;
	*b = first;
}

/* If one node's absence held the other up, its return takes the place of its post, or of its send. */
static void apply_resumption(struct linker *linker, const struct message *message, struct pairing *pair)
{
	struct resumption *resumed = map_find(&linker->resumptions, &message->ticket);
	if (!resumed)
		return;
	int64_t ready = pair->bytes > EAGER_BYTES ? GREATER(pair->sent.time, pair->posted.time) : TIME_MAX;
	if (pair->posted.blank && held_until(&pair->ended, ready, &resumed->receiver))
		swap_ends(&pair->posted, &resumed->receiver);
	if (pair->sent.blank && !pair->probed.blank && held_until(&pair->received, ready, &resumed->sender))
		swap_ends(&pair->sent, &resumed->sender);
	end_fill(linker, message->from, &resumed->sender, NULL);
	end_fill(linker, message->to, &resumed->receiver, NULL);
	map_remove(&linker->resumptions, resumed);
}

static struct resumption *resumption_of(struct linker *linker, uint64_t ticket)
{
	return map_get(&linker->resumptions, &ticket);
}

/* For when one side has had its last line. */
static void side_ended(struct linker *linker, struct message *message)
{
	struct pairing *pair = message->extra;
	if (!message->unmatched && !(pair->has_ended && pair->has_received))
		return;
	if (linker->resumptions.count)
		apply_resumption(linker, message, pair);
	if (message->unmatched)
		leave_out(linker, message, pair);
	else
		tie_up(linker, message, pair);
	message_release(linker->matcher, message);
}

/* Gives the ticket. */
static uint64_t start_send(struct linker *linker, const struct event *event, const struct send_letter *send)
{
	struct message *message = matcher_take(linker->matcher, event);
	struct pairing *pair = hold(message);
	pair->id = send->id;
	pair->bytes = GREATER(send->bytes, 0);
	pair->sent = send->end;
	pair->synchronous = send->synchronous;
	return message->ticket;
}

static void end_send(struct linker *linker, uint64_t ticket, struct end end)
{
	struct message *message = matcher_fetch(linker->matcher, ticket);
	struct pairing *pair = message->extra;
	pair->ended = end;
	pair->has_ended = true;
	side_ended(linker, message);
}

void messages_end_send(struct linker *linker, const struct request *request, struct end end)
{
	if (request->send.ticket) {
		end_send(linker, request->send.ticket, end);
		return;
	}
	struct send_letter letter = {LETTER_SEND_END, .id = request->send.id, .end = end};
	rota_send(linker->rota, request->send.rank, &letter, sizeof letter);
}

void messages_resume_send(struct linker *linker, const struct request *request, struct end end)
{
	struct send_letter letter = {LETTER_SEND_RESUMED, .id = request->send.id, .end = end};
	if (request->send.ticket)
		resumption_of(linker, request->send.ticket)->sender = end;
	else
		rota_send(linker->rota, request->send.rank, &letter, sizeof letter);
}

/* As much of the sender's line as pairing needs. */
static struct event line_of(const struct send_letter *send)
{
	struct event event = event_blank(send->skipped ? KIND_SKIP : KIND_SEND, send->from, send->end.time);
	event.peer = send->to;
	event.tag = send->tag;
	event.comm = ident_intern(send->comm, send->comm_length);
	if (send->skipped)
		attrs_set_number(&event, "send", send->skipped);
	if (send->partitioned)
		attrs_set_number(&event, "partitioned", send->partitioned);
	return event;
}

void messages_receive(struct linker *linker, const void *letter)
{
	const struct send_letter *send = letter;
	if (send->skipped) {
		matcher_take(linker->matcher, (struct event[]){line_of(send)});
		return;
	}
	struct remote_send *remote = map_get(&linker->remote_sends, &send->id);
	if (send->letter == LETTER_SEND_RESUMED) {
		resumption_of(linker, remote->ticket)->sender = send->end;
		return;
	}
	if (send->letter == LETTER_SEND_END) {
		end_send(linker, remote->ticket, send->end);
		map_remove(&linker->remote_sends, remote);
		return;
	}
	remote->ticket = start_send(linker, (struct event[]){line_of(send)}, send);
}

static void send_abroad(struct linker *linker, int rank, struct send_letter *send, const struct ident *comm)
{
	char room[IDENT_ROOM];
	const char *text = comm ? ident_text(comm, room) : "";
	send->comm_length = (uint32_t)strlen(text);
	linker->letter.length = 0;
	struct send_letter *whole =
		need(buffer_extend(&linker->letter, sizeof *send + (send->comm_length + 7) / 8 * 8));
	*whole = *send;
	memcpy(whole->comm, text, send->comm_length);
	rota_send(linker->rota, rank, whole, linker->letter.length);
}

static void take_send(struct linker *linker, struct reading *reading, const struct event *event)
{
	const struct share *share = &linker->graph->share;
	struct call_type type = call_type(event->name);
	bool plain = event_is_plain(event), cut = !plain && event_is_cut(event);
	struct send_letter send = {LETTER_SEND,
				   event->node,
				   event->peer,
				   type.synchronous || (!plain && attrs_has(event, "sync")),
				   .id = (uint64_t)event->node << 40 | ++reading->sends << 1,
				   .tag = event->tag,
				   .bytes = event->bytes,
				   .end = give_at(linker, reading, event)};
	struct request request = {
		.send = {.id = send.id,
			 .rank = share->crew->size == 1 ? 0 : share_owner(share, cut ? NONE : event->peer)}};
	linker->sends++;
	absence_watch(reading, event);
	send.partitioned = plain ? 0 : channel_of(event, true).partitioned;
	if (request.send.rank == share->crew->rank)
		request.send.ticket = start_send(linker, event, &send);
	else
		send_abroad(linker, request.send.rank, &send, event->comm);
	if (type.buffered)
		messages_end_send(linker, &request, (struct end){0});
	else
		request_begin(linker, reading, event, &request);
}

/* Sends that were skipped count where the others do: on the receiver's rank. False if that is this one. */
static bool skip_abroad(struct linker *linker, const struct event *event)
{
	const struct share *share = &linker->graph->share;
	struct sequence sequence;
	int64_t count = sequence_of(event, &sequence);
	if (!count || sequence.kind != KIND_SEND || sequence.variant == VARIANT_CUT || share->crew->size == 1 ||
	    share_owner(share, event->peer) == share->crew->rank)
		return false;
	struct send_letter send = {LETTER_SEND,
				   event->node,
				   event->peer,
				   .tag = event->tag,
				   .partitioned = channel_of(event, true).partitioned,
				   .skipped = count};
	send_abroad(linker, share_owner(share, event->peer), &send, event->comm);
	return true;
}

static void take_post(struct linker *linker, struct reading *reading, struct message *message, struct end posted)
{
	struct pairing *pair = hold(message);
	pair->posted = posted;
	if (!linker->probes.count)
		return;
	struct probe_key key = {channel_between(message->from, message->to, message->tag, message->comm),
				reading->thread};
	key.channel.partitioned = message->partitioned;
	struct probe *probe = map_find(&linker->probes, &key);
	if (probe) {
		pair->probed = probe->end;
		map_remove(&linker->probes, probe);
	}
}

void messages_probed(struct linker *linker, struct reading *reading, const struct open_call *call)
{
	if (call->matched) {
		struct message *message = matcher_fetch(linker->matcher, call->matched);
		struct pairing *pair = message->extra;
		if (!pair->probed.blank && !pair->has_received)
			pair->probed = need_here(linker, reading);
		message_release(linker->matcher, message);
	} else if (call->peer != NONE) {
		struct probe_key key = {channel_between(call->peer, reading->node->number, call->tag, call->comm),
					call->thread};
		struct probe *probe = map_get(&linker->probes, &key);
		if (!probe->end.blank)
			probe->end = need_here(linker, reading);
	}
}

static void take_receive(struct linker *linker, struct reading *reading, const struct event *event,
			 struct message *message)
{
	struct pairing *pair = hold(message);
	struct open_call *call = call_around(reading, event->time);
	bool blocking = message->posted == NONE;
	struct end posted = blocking ? give_at_entry(linker, reading, call) : pair->posted;
	struct end resumed = absence_take(reading, event);
	if (resumed.blank)
		resumption_of(linker, message->ticket)->receiver = resumed;
	pair->received = need_at(linker, reading, event);
	if (blocking)
		take_post(linker, reading, message, posted);
	pair->has_received = true;
	linker->receives++;
	side_ended(linker, message);
}

void messages_event(struct linker *linker, struct reading *reading, const struct event *event)
{
	if (event->kind == KIND_SEND) {
		take_send(linker, reading, event);
		return;
	}
	if (event->kind == KIND_SKIP && skip_abroad(linker, event))
		return;
	struct message *message = matcher_take(linker->matcher, event);
	if (message && event->kind == KIND_RECV) {
		take_receive(linker, reading, event, message);
	} else if (message) {
		take_post(linker, reading, message, give_at(linker, reading, event));
		absence_watch(reading, event);
		struct open_call *call = call_around(reading, event->time);
		if (call && call->type.class == CALL_PROBE && !call->matched) {
			message_hold(message);
			call->matched = message->ticket;
			call->polling = false;
		}
	}
}
