/* Adds the edges of a message once the receiver's rank has all its ends: the send's start and end, the post and the
 * receive. */
#include <string.h>

#include "filters/model/cut.h"
#include "filters/replay/graph/builder.h"

/* A send has stalled if it lasted this many times as long before the post as after it. */
enum { STALL_RATIO = 8 };

struct pairing {
	uint64_t id; /* the key of its data. The next two are for the handshake and the start. */
	int64_t bytes;
	uint64_t return_key; /* of the receiver's return to MPI just before the send's end, or 0 */
	struct end sent, ended, posted, probed, received;
	struct blank *spare;		       /* beside `received`, if that may have been held */
	bool sender_resumed, receiver_resumed; /* a return to MPI stands for `sent`, or for `posted` */
	bool synchronous, needs_partner, return_is_brief, held, has_ended, has_received;
};

struct send_packet {
	enum packet_type packet;
	int32_t from, to;
	bool synchronous;
	bool needs_partner; /* it may not end while the other node is away from MPI */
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

/* A probe that may have found a message waits here for the thread's next receive on that channel. */
struct found_message {
	struct probe_key {
		struct channel channel;
		int64_t thread;
	} key;
	struct end end;
};

void messages_open(struct builder *builder)
{
	builder->matcher = matcher_open(builder->graph->partition.trace, sizeof(struct pairing), false);
	matcher_park(builder->matcher, (size_t)builder->graph->partition.group->size);
	builder->probes = (struct map)MAP_OF(struct found_message);
	builder->remote_sends = (struct map)MAP_OF(struct remote_send);
	builder->resumptions = (struct map)MAP_OF(struct resumption);
}

int messages_close(struct builder *builder)
{
	map_free(&builder->probes);
	map_free(&builder->remote_sends);
	map_free(&builder->resumptions);
	buffer_free(&builder->packet);
	return matcher_close(builder->matcher);
}

static uint16_t message_flags(const struct pairing *pair)
{
	uint16_t flags = EDGE_DIRECT | (pair->synchronous ? EDGE_SYNCHRONOUS : 0);
	if (!pair->posted.blank || !pair->ended.blank)
		return flags;
	flags |= EDGE_POSTED;
	/* With coarse times a post can seem to end a send in the very instant in which its own node was let go. Taken
	 * for causes, such posts can close a cycle. */
	bool prompted = pair->posted.since >= pair->posted.time && !pair->synchronous;
	if (pair->posted.time + prompted > pair->ended.time)
		return flags;
	int64_t waited = pair->posted.time - pair->ended.since;
	bool stalled = waited >= STALL_MIN && waited / STALL_RATIO >= pair->ended.time - pair->posted.time;
	return flags | EDGE_HELD | (stalled ? EDGE_STALLED : 0);
}

/* What the ends of an edge between two nodes have in common. */
struct message_link {
	uint8_t use;
	uint16_t flags;
	uint64_t key;
	int64_t bytes, begun;
	const struct end *source;
	bool presumed;
	/* Its targets so far. */
	int32_t peer, partners;
	int64_t claims;
};

/* These two write straight to the tapes: a record that is copied just after its members were set stalls the processor.
 */
ALWAYS_INLINE void fill_target(struct builder *builder, struct message_link *link, const struct end *end,
			       uint16_t flags, int64_t bytes)
{
	if (!end->blank)
		return;
	bool claims = end_claims(end, link->source->time);
	link->claims += claims;
	if (!link->partners++ || end_track(end) != end_track(link->source))
		link->peer = end_track(end);
	*end_open(builder, end) = (struct record){RECORD_TARGET,
						  link->use,
						  flags | (claims ? EDGE_CLAIMS : 0),
						  end_track(link->source),
						  .key = link->key,
						  .given = link->source->time,
						  .begun = link->begun,
						  .bytes = bytes,
						  .partners = 1,
						  .hops = 1,
						  .presumed = link->presumed};
	end_close(builder);
}

ALWAYS_INLINE void fill_source(struct builder *builder, const struct message_link *link)
{
	if (!link->source->blank)
		return;
	*end_open(builder, link->source) = (struct record){RECORD_SOURCE,
							   link->use,
							   link->flags,
							   link->peer,
							   .key = link->key,
							   .bytes = link->bytes,
							   .partners = link->partners,
							   .claims = link->claims};
	end_close(builder);
}

static void add_data_edges(struct builder *builder, const struct pairing *pair, uint16_t flags)
{
	struct message_link link = {WAIT_LATE_SENDER,
				    flags | EDGE_DATA,
				    pair->id,
				    pair->bytes,
				    pair->posted.blank ? pair->posted.time : pair->received.time,
				    .source = &pair->sent,
				    pair->sender_resumed};
	if (pair->probed.time >= pair->sent.time)
		fill_target(builder, &link, &pair->probed, EDGE_DIRECT | EDGE_DATA | EDGE_PROBE, 0);
	else if (pair->probed.blank)
		end_fill(builder, &pair->probed, NULL);
	fill_target(builder, &link, &pair->received, link.flags, link.bytes);
	fill_source(builder, &link);
}

static void add_handshake(struct builder *builder, const struct pairing *pair, uint16_t flags)
{
	struct message_link link = {WAIT_LATE_RECEIVER, flags | EDGE_HANDSHAKE,	 pair->id + 1,		pair->bytes,
				    pair->sent.time,	.source = &pair->posted, pair->receiver_resumed};
	fill_target(builder, &link, &pair->ended, link.flags, link.bytes);
	fill_source(builder, &link);
}

/* For a message that the receiver took in before it asked for it. Brief absences hold a send up only by a backlog,
 * and then its message lies unread for a part of that time. */
static bool return_counts(const struct pairing *pair)
{
	return !pair->return_is_brief ||
	       pair->received.time - pair->ended.time >= (pair->ended.time - pair->ended.since) / STALL_RATIO;
}

static void add_edges(struct builder *builder, const struct pairing *pair)
{
	struct graph *graph = builder->graph;
	uint16_t flags = message_flags(pair);
	bool unasked = pair->return_key && !(flags & EDGE_HELD) && return_counts(pair);
	flags &= unasked ? ~EDGE_POSTED : ~0;
	add_data_edges(builder, pair, flags);
	graph->coverage.messages++;
	if (pair->received.time < pair->sent.time)
		graph->coverage.backward++;
	else
		graph->quickest = LESSER(graph->quickest, pair->received.time - pair->sent.time);
	if (pair->return_key)
		returns_release(builder, pair->return_key, unasked ? &pair->ended : NULL, WAIT_LATE_RECEIVER);
	if (flags & EDGE_POSTED) {
		add_handshake(builder, pair, flags);
		return;
	}
	if (!unasked)
		end_fill(builder, &pair->ended, NULL);
	end_fill(builder, &pair->posted, NULL);
}

static void leave_out(struct builder *builder, const struct pairing *pair)
{
	if (pair->return_key)
		returns_release(builder, pair->return_key, NULL, 0);
	end_fill(builder, &pair->sent, NULL);
	end_fill(builder, &pair->ended, NULL);
	end_fill(builder, &pair->posted, NULL);
	end_fill(builder, &pair->probed, NULL);
	end_fill(builder, &pair->received, NULL);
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

/* The data cannot come before it is sent, even if the sender's return has held nothing up. */
static void add_start_edge(struct builder *builder, struct pairing *pair, struct end *sent)
{
	struct record source = {RECORD_SOURCE, WAIT_LATE_SENDER, EDGE_DIRECT | EDGE_CERTAIN, .key = pair->id + 2};
	struct record edge = {.use = source.use,
			      source.flags,
			      end_track(sent),
			      .key = source.key,
			      .given = sent->time,
			      .partners = 1,
			      .hops = 1};
	target_fill(builder, &(struct end){pair->spare, pair->received.time, pair->received.since}, &edge, &source);
	end_fill(builder, sent, &source);
	pair->spare = sent->blank = NULL;
}

/* If one node's absence held the other up, its return takes the place of its post, or of its send. */
static void apply_resumption(struct builder *builder, const struct message *message, struct pairing *pair)
{
	struct resumption *resumed = map_find(&builder->resumptions, &message->ticket);
	if (!resumed)
		return;
	int64_t ready = pair->needs_partner ? GREATER(pair->sent.time, pair->posted.time) : TIME_MAX;
	pair->receiver_resumed = pair->posted.blank && held_until(&pair->ended, ready, &resumed->receiver);
	if (pair->receiver_resumed)
		swap_ends(&pair->posted, &resumed->receiver);
	pair->sender_resumed = pair->sent.blank && pair->spare && !pair->probed.blank &&
			       held_until(&pair->received, ready, &resumed->sender);
	if (pair->sender_resumed) {
		swap_ends(&pair->sent, &resumed->sender);
		add_start_edge(builder, pair, &resumed->sender);
	}
	end_fill(builder, &resumed->sender, NULL);
	end_fill(builder, &resumed->receiver, NULL);
	map_remove(&builder->resumptions, resumed);
}

static struct resumption *resumption_of(struct builder *builder, uint64_t ticket)
{
	return map_get(&builder->resumptions, &ticket);
}

/* For when one side has had its last line. */
static void side_ended(struct builder *builder, struct message *message)
{
	struct pairing *pair = message->extra;
	if (!message->unmatched && !(pair->has_ended && pair->has_received))
		return;
	if (builder->resumptions.count)
		apply_resumption(builder, message, pair);
	end_fill(builder, &(struct end){.blank = pair->spare}, NULL);
	if (message->unmatched)
		leave_out(builder, pair);
	else
		add_edges(builder, pair);
	message_release(builder->matcher, message);
}

/* Gives the ticket. */
static uint64_t start_send(struct builder *builder, const struct event *event, const struct send_packet *send)
{
	struct message *message = matcher_take(builder->matcher, event);
	struct pairing *pair = hold(message);
	pair->id = send->id;
	pair->bytes = GREATER(send->bytes, 0);
	pair->sent = send->end;
	pair->synchronous = send->synchronous;
	pair->needs_partner = send->needs_partner;
	return message->ticket;
}

static inline void end_send(struct builder *builder, uint64_t ticket, const struct end *end)
{
	struct message *message = matcher_fetch(builder->matcher, ticket);
	struct pairing *pair = message->extra;
	pair->ended = *end;
	if (UNLIKELY(end->blank && end->since <= end->time - ABSENCE_MIN) &&
	    (pair->needs_partner || end->since == pair->sent.time) && !message->unmatched &&
	    message->from != message->to) {
		returns_await_receiver(builder, message, end);
		return;
	}
	pair->has_ended = true;
	side_ended(builder, message);
}

void messages_send_held(struct builder *builder, uint64_t ticket, uint64_t return_key, bool brief)
{
	struct message *message = matcher_fetch(builder->matcher, ticket);
	struct pairing *pair = message->extra;
	pair->return_key = return_key;
	pair->return_is_brief = brief;
	pair->has_ended = true;
	side_ended(builder, message);
}

void messages_end_send(struct builder *builder, const struct begun_send *send, const struct end *end)
{
	if (send->ticket) {
		end_send(builder, send->ticket, end);
		return;
	}
	struct send_packet packet = {PACKET_SEND_END, .id = send->id, .end = *end};
	scheduler_send(builder->scheduler, send->rank, &packet, sizeof packet);
}

void messages_resume_send(struct builder *builder, const struct open_request *request, struct end end)
{
	struct send_packet packet = {PACKET_SEND_RESUMED, .id = request->send.id, .end = end};
	if (request->send.ticket)
		resumption_of(builder, request->send.ticket)->sender = end;
	else
		scheduler_send(builder->scheduler, request->send.rank, &packet, sizeof packet);
}

/* As much of the sender's line as pairing needs. */
static struct event line_of(const struct send_packet *send)
{
	struct event event = event_blank(send->skipped ? KIND_SKIP : KIND_SEND, send->from, send->end.time);
	event.peer = send->to;
	event.tag = send->tag;
	event.comm = ident_intern(send->comm, send->comm_length);
	if (send->skipped)
		attrs_set_number(&event, ATTR_SEND, send->skipped);
	if (send->partitioned)
		attrs_set_number(&event, ATTR_PARTITIONED, send->partitioned);
	return event;
}

void messages_receive(struct builder *builder, const void *packet)
{
	const struct send_packet *send = packet;
	if (send->skipped) {
		matcher_take(builder->matcher, (struct event[]){line_of(send)});
		return;
	}
	struct remote_send *remote = map_get(&builder->remote_sends, &send->id);
	if (send->packet == PACKET_SEND_RESUMED) {
		resumption_of(builder, remote->ticket)->sender = send->end;
		return;
	}
	if (send->packet == PACKET_SEND_END) {
		end_send(builder, remote->ticket, &send->end);
		map_remove(&builder->remote_sends, remote);
		return;
	}
	remote->ticket = start_send(builder, (struct event[]){line_of(send)}, send);
}

static void send_abroad(struct builder *builder, int rank, struct send_packet *send, const struct ident *comm)
{
	char room[IDENT_ROOM];
	const char *text = comm ? ident_text(comm, room) : "";
	send->comm_length = (uint32_t)strlen(text);
	builder->packet.length = 0;
	struct send_packet *whole =
		must_alloc(buffer_extend(&builder->packet, sizeof *send + padded(send->comm_length)));
	*whole = *send;
	memcpy(whole->comm, text, send->comm_length);
	scheduler_send(builder->scheduler, rank, whole, builder->packet.length);
}

static void take_send(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	const struct partition *partition = &builder->graph->partition;
	struct call_type type = call_type(event->name);
	bool plain = event_is_plain(event), cut = !plain && event_is_cut(event);
	struct send_packet send = {PACKET_SEND,
				   event->node,
				   event->peer,
				   type.synchronous || (!plain && attrs_has(event, ATTR_SYNC)),
				   .id = (uint64_t)event->node << 40 | ++reading->sends << 2,
				   .tag = event->tag,
				   .bytes = event->bytes,
				   .end = source_at(builder, reading, event)};
	int rank = partition->group->size == 1 ? 0 : node_owner(partition, cut ? NONE : event->peer);
	builder->sends++;
	if ((send.needs_partner = send.bytes > EAGER_BYTES || send.synchronous || type.class == CALL_START))
		absence_watch(reading, event);
	send.partitioned = plain ? 0 : channel_of(event, true).partitioned;
	uint64_t ticket = rank == partition->group->rank ? start_send(builder, event, &send) : 0;
	if (!ticket)
		send_abroad(builder, rank, &send, event->comm);
	struct open_request *kept = type.buffered ? NULL : request_begin(builder, reading, event);
	if (kept)
		kept->send = (struct begun_send){ticket, send.id, rank};
	else
		messages_end_send(builder, &(struct begun_send){ticket, send.id, rank}, &(struct end){0});
}

/* Sends that were skipped count where the others do: on the receiver's rank. False if that is this one. */
static bool skip_abroad(struct builder *builder, const struct event *event)
{
	const struct partition *partition = &builder->graph->partition;
	struct sequence sequence;
	int64_t count = sequence_of(event, &sequence);
	if (!count || sequence.kind != KIND_SEND || sequence.variant == VARIANT_CUT || partition->group->size == 1 ||
	    node_owner(partition, event->peer) == partition->group->rank)
		return false;
	struct send_packet send = {PACKET_SEND,
				   event->node,
				   event->peer,
				   .tag = event->tag,
				   .partitioned = channel_of(event, true).partitioned,
				   .skipped = count};
	send_abroad(builder, node_owner(partition, event->peer), &send, event->comm);
	return true;
}

static inline void take_post(struct builder *builder, struct node_reading *reading, struct message *message,
			     struct end posted)
{
	struct pairing *pair = hold(message);
	pair->posted = posted;
	if (!builder->probes.count)
		return;
	struct probe_key key = {channel_between(message->from, message->to, message->tag, message->comm),
				reading->thread};
	key.channel.partitioned = message->partitioned;
	struct found_message *probe = map_find(&builder->probes, &key);
	if (probe) {
		pair->probed = probe->end;
		map_remove(&builder->probes, probe);
	}
}

static bool is_longer(const struct end *end, int64_t length)
{
	return end->blank && end->time - end->since > length;
}

/* At the exit of a probe. Of two that may have found one message, the longer has waited for it. */
static void keep_longer(struct builder *builder, struct node_reading *reading, struct end *kept)
{
	if (is_longer(kept, reading->point.time - reading->point.since))
		return;
	end_fill(builder, kept, NULL);
	*kept = target_here(reading);
}

void messages_probed(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	if (call->matched) {
		struct message *message = matcher_fetch(builder->matcher, call->matched);
		struct pairing *pair = message->extra;
		if (!pair->probed.blank && !pair->has_received)
			pair->probed = target_here(reading);
		message_release(builder->matcher, message);
	} else if (call->polling) {
		return;
	} else if (call->vague && call->probing) {
		keep_longer(builder, reading, &reading->threads[call->thread].found);
	} else if (call->peer != NONE) {
		struct probe_key key = {channel_between(call->peer, reading->node->number, call->tag, call->comm),
					call->thread};
		keep_longer(builder, reading, &((struct found_message *)map_get(&builder->probes, &key))->end);
	}
}

static void take_found(struct builder *builder, struct pairing *pair, struct end *found)
{
	if (!is_longer(&pair->probed, found->time - found->since))
		swap_ends(&pair->probed, found);
	end_fill(builder, found, NULL);
	*found = (struct end){0};
}

static void take_receive(struct builder *builder, struct node_reading *reading, const struct event *event,
			 struct message *message)
{
	struct pairing *pair = hold(message);
	struct open_call *call = call_around(reading, event->time);
	bool blocking = message->posted == NONE;
	struct end posted = blocking ? source_at_entry(reading, call) : pair->posted;
	struct end resumed = absence_take(reading, event);
	if (resumed.blank)
		resumption_of(builder, message->ticket)->receiver = resumed;
	pair->received = target_at(builder, reading, event);
	if (pair->received.since <= pair->received.time - STALL_MIN)
		pair->spare = target_here(reading).blank;
	if (blocking)
		take_post(builder, reading, message, posted);
	if (UNLIKELY(reading->threads[reading->thread].found.blank))
		take_found(builder, pair, &reading->threads[reading->thread].found);
	pair->has_received = true;
	builder->receives++;
	side_ended(builder, message);
}

void messages_event(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	if (event->kind == KIND_SEND) {
		take_send(builder, reading, event);
		return;
	}
	if (event->kind == KIND_SKIP && skip_abroad(builder, event))
		return;
	struct message *message = matcher_take(builder->matcher, event);
	if (message && event->kind == KIND_RECV) {
		take_receive(builder, reading, event, message);
	} else if (message) {
		take_post(builder, reading, message, source_at(builder, reading, event));
		absence_watch(reading, event);
		struct open_call *call = call_around(reading, event->time);
		if (call && call->type.class == CALL_PROBE && !call->matched) {
			message_hold(message);
			call->matched = message->ticket;
			call->polling = call->probing = false;
		}
	}
}
