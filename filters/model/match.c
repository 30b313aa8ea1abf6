#include "filters/model/match.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "filters/model/memo.h"
#include "filters/model/wildcards.h"
#include "monitor/base/map.h"
#include "monitor/base/paged.h"
#include "monitor/trace/scan.h"

enum message_side { SENDER, RECEIVER, SIDES };

/* So many flights stay in memory, and some more for each node. */
enum { RESIDENT_MIN = 4096, RESIDENT_A_NODE = 256, RESIDENT_MAX = 1 << 18, SPARES_MAX = 256 };
enum { QUEUES_KEPT = 256 }; /* among so few, one that is empty stays for the channel's next message */

/* Names one end of a message, whatever the order in which the nodes are read. */
struct end_key {
	int32_t node, side;
	uint64_t ordinal; /* from 1; 0 for an end that has not come */
};

struct lone_end {
	struct end_key key;
	enum lack lack;
};

struct flight {
	struct message message;
	LIST_ENTRY(flight) all;
	uint64_t behind; /* the ticket of the next in its channel */
	struct end_key ends[SIDES];
	int64_t skipped; /* if it is no message, but stands for so many ends that have no lines */
	unsigned holds;	 /* one for each line that is still to come, and the caller's */
	max_align_t extra[];
};

/* The ends that wait for a partner. All are of one side. */
struct channel_queue {
	struct channel key;
	uint64_t first, last; /* tickets */
};

struct awaited_post {
	int64_t key[2];
	uint64_t ticket;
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
	struct map queues;
	const struct wildcards *wildcards; /* once one has been met */
	struct map undecided,
		taken;		    /* of struct channel_count: such receives so far, and what they are known to take */
	const struct map *foreseen; /* of struct lone_end */
	struct map *freed;	    /* likewise, while they are being looked for */
	LIST_HEAD(, flight) flights; /* those in memory */
	size_t resident, resident_max;
	struct buffer addresses; /* of struct flight *, by ticket from 1; NULL if it is parked */
	struct buffer vacant;	 /* of uint64_t: tickets to be used again */
	struct paged parked;	 /* by ticket */
	struct flight *finished;
	struct flight *spares[SPARES_MAX]; /* to be used again */
	size_t spare_count;
	size_t extra_bytes;
	uint64_t messages;
	int64_t unrecorded;
	bool failed;
};

void message_hold(struct message *message)
{
	((struct flight *)message)->holds++;
}

static struct flight **address_of(const struct matcher *matcher, uint64_t ticket)
{
	return &BUFFER_ITEMS(&matcher->addresses, struct flight *)[ticket - 1];
}

static inline struct flight *move_in(struct matcher *matcher, struct flight *flight)
{
	flight->message.extra = flight->extra;
	LIST_INSERT_HEAD(&matcher->flights, flight, all);
	matcher->resident++;
	return *address_of(matcher, flight->message.ticket) = flight;
}

static inline void move_out(struct matcher *matcher, struct flight *flight)
{
	*address_of(matcher, flight->message.ticket) = NULL;
	matcher->resident--;
	LIST_REMOVE(flight, all);
	if (matcher->spare_count < SPARES_MAX)
		matcher->spares[matcher->spare_count++] = flight;
	else
		free(flight);
}

static __attribute__((noinline)) void park_all(struct matcher *matcher)
{
	for (struct flight *flight = LIST_FIRST(&matcher->flights), *next; flight; flight = next) {
		next = LIST_NEXT(flight, all);
		memcpy(paged_at(&matcher->parked, flight->message.ticket), flight, matcher->parked.item_size);
		move_out(matcher, flight);
	}
}

/* If the scratch file has failed, a blank that is never freed stands in until matcher_close says so. */
static __attribute__((noinline)) struct flight *unpark(struct matcher *matcher, uint64_t ticket)
{
	const struct flight *parked = paged_read(&matcher->parked, ticket);
	struct flight *flight = allocate(1, matcher->parked.item_size);
	if (matcher->parked.failure)
		*flight = (struct flight){.message.ticket = ticket, .holds = INT32_MAX};
	else
		memcpy(flight, parked, matcher->parked.item_size);
	return move_in(matcher, flight);
}

static inline struct flight *flight_of(struct matcher *matcher, uint64_t ticket)
{
	return !ticket ? NULL : *address_of(matcher, ticket) ?: unpark(matcher, ticket);
}

struct message *matcher_fetch(struct matcher *matcher, uint64_t ticket)
{
	return (struct message *)flight_of(matcher, ticket);
}

void matcher_park(struct matcher *matcher, size_t matchers)
{
	matcher->resident_max =
		RESIDENT_MIN + LESSER(RESIDENT_A_NODE * matcher->trace->node_count, RESIDENT_MAX) / matchers;
}

void message_release(struct matcher *matcher, struct message *message)
{
	struct flight *flight = (struct flight *)message;
	if (--flight->holds)
		return;
	*(uint64_t *)must_alloc(buffer_room(&matcher->vacant, sizeof(uint64_t))) = message->ticket;
	matcher->vacant.length += sizeof(uint64_t);
	move_out(matcher, flight);
}

static uint64_t new_ticket(struct matcher *matcher)
{
	if (!matcher->vacant.length) {
		BUFFER_PUSH(&matcher->addresses, struct flight *);
		return BUFFER_COUNT(&matcher->addresses, struct flight *);
	}
	matcher->vacant.length -= sizeof(uint64_t);
	return BUFFER_ITEMS(&matcher->vacant, uint64_t)[BUFFER_COUNT(&matcher->vacant, uint64_t)];
}

static struct flight *launch(struct matcher *matcher, const struct channel *channel, const struct ident *comm)
{
	struct flight *flight = matcher->spare_count ? matcher->spares[--matcher->spare_count]
						     : must_alloc(malloc(matcher->parked.item_size));
	struct message *message = memset(flight, 0, matcher->parked.item_size);
	message->number = ++matcher->messages;
	message->ticket = new_ticket(matcher);
	message->from = channel->from;
	message->to = channel->to;
	message->tag = channel->tag;
	message->comm = comm;
	message->partitioned = channel->partitioned;
	message->send.time = message->send.bytes = message->recv.time = message->recv.bytes = message->posted = NONE;
	flight->holds = 2;
	return move_in(matcher, flight);
}

static void note_lone(struct matcher *matcher, const struct flight *flight, enum lack lack)
{
	if (matcher->freed && !flight->skipped)
		((struct lone_end *)map_get(matcher->freed, &flight->ends[!flight->ends[SENDER].ordinal]))->lack = lack;
}

/* The flight's one end will have no partner. */
static void leave_alone(struct matcher *matcher, struct flight *flight, enum lack lack)
{
	matcher->unrecorded += lack == LACK_UNRECORDED;
	flight->message.unmatched = true;
	flight->message.lack = lack;
	message_release(matcher, &flight->message);
}

static struct flight *enqueue(struct matcher *matcher, struct channel_queue *queue, struct flight *flight)
{
	*(queue->first ? &flight_of(matcher, queue->last)->behind : &queue->first) = flight->message.ticket;
	queue->last = flight->message.ticket;
	return flight;
}

/* Uses up at most `count` of the ends that the queue's first flight stands for, and says how many. */
static int64_t use_first(struct matcher *matcher, struct channel_queue *queue, int64_t count, enum lack lack)
{
	struct flight *flight = flight_of(matcher, queue->first);
	int64_t used = LESSER(count, flight->skipped ?: 1);
	if (flight->skipped > used) {
		flight->skipped -= used;
		return used;
	}
	queue->first = flight->behind;
	note_lone(matcher, flight, lack);
	if (flight->skipped)
		message_release(matcher, &flight->message);
	else
		leave_alone(matcher, flight, lack);
	return used;
}

/* Ends that have no lines use up their partners all the same. A matcher that foresees knows those already. */
static void pass_over(struct matcher *matcher, const struct channel *channel, enum message_side side, int64_t count,
		      enum lack lack)
{
	if (matcher->foreseen || !trace_node(matcher->trace, side == SENDER ? channel->to : channel->from))
		return;
	struct channel_queue *queue = map_get(&matcher->queues, channel);
	while (count && queue->first && !flight_of(matcher, queue->first)->ends[side].ordinal)
		count -= use_first(matcher, queue, count, lack);
	if (count) {
		struct flight *flight = enqueue(matcher, queue, launch(matcher, channel, NULL));
		flight->ends[side].ordinal = flight->holds = 1;
		flight->skipped = count;
		flight->message.lack = lack;
	}
	if (!queue->first && matcher->queues.count > QUEUES_KEPT)
		map_remove(&matcher->queues, queue);
}

static struct flight *meet(struct matcher *matcher, const struct channel *channel, const struct ident *comm,
			   struct end_key end)
{
	struct channel_queue *queue = MAP_GET(&matcher->queues, struct channel_queue, channel);
	struct flight *first = flight_of(matcher, queue->first);
	bool waits = !first || first->ends[end.side].ordinal;
	struct flight *flight = waits || first->skipped ? launch(matcher, channel, comm) : first;
	flight->ends[end.side] = end;
	if (waits)
		return enqueue(matcher, queue, flight);
	if (first->skipped) {
		note_lone(matcher, flight, first->message.lack);
		leave_alone(matcher, flight, first->message.lack);
		use_first(matcher, queue, 1, LACK_ABSENT);
	} else {
		queue->first = first->behind;
	}
	if (!queue->first && matcher->queues.count > QUEUES_KEPT)
		map_remove(&matcher->queues, queue);
	return flight;
}

static struct flight *launch_alone(struct matcher *matcher, const struct channel *channel, const struct ident *comm,
				   enum lack lack)
{
	struct flight *flight = launch(matcher, channel, comm);
	leave_alone(matcher, flight, lack);
	return flight;
}

static struct flight *add_end(struct matcher *matcher, struct party *party, enum message_side side,
			      const struct channel *channel, const struct ident *comm)
{
	struct end_key end = {party->of.node->number, side, ++party->ends[side]};
	const struct node *other = trace_node(matcher->trace, side == SENDER ? channel->to : channel->from);
	uint32_t partners =
		KIND_BIT(KIND_SKIP) | (side == SENDER ? RECEIVE_KINDS & ~KIND_BIT(KIND_DONE) : KIND_BIT(KIND_SEND));
	const struct lone_end *lone = matcher->foreseen ? map_find(matcher->foreseen, &end) : NULL;
	if (lone || !other || !(other->kinds & partners))
		return launch_alone(matcher, channel, comm, lone ? lone->lack : LACK_ABSENT);
	return meet(matcher, channel, comm, end);
}

/* False if the trace does not decide the receive's channel. */
static bool find_channel(struct matcher *matcher, struct posting *posting)
{
	if (!matcher->wildcards && !matcher->failed)
		matcher->failed = !(matcher->wildcards = wildcards_of(matcher->trace));
	if (matcher->failed || wildcards_decide(matcher->wildcards, &posting->channel))
		return !matcher->failed;
	channel_count_add(&matcher->undecided, &posting->channel, posting->count);
	return false;
}

/* Passes over the messages that undecided receives must have taken by now. False if they may have taken more. */
static bool find_place(struct matcher *matcher, const struct channel *channel)
{
	struct bounds taken = wildcards_taken(matcher->wildcards, channel, &matcher->undecided);
	int64_t more = taken.least - channel_count(&matcher->taken, channel);
	if (more > 0) {
		channel_count_add(&matcher->taken, channel, more);
		pass_over(matcher, channel, RECEIVER, more, LACK_UNKNOWN);
	}
	return taken.least == taken.most;
}

/* Gives a receive its place in its channel. NULL if no `recv` line will come. */
static inline struct flight *add_receive(struct matcher *matcher, struct party *party, struct posting *posting,
					 const struct ident *comm)
{
	bool has_channel = !posting->wild || find_channel(matcher, posting);
	bool has_place = has_channel && (!matcher->undecided.count || find_place(matcher, &posting->channel));
	if (has_place && posting->fate == POSTING_RECEIVED)
		return add_end(matcher, party, RECEIVER, &posting->channel, comm);
	enum lack lack = !has_place ? LACK_UNKNOWN : posting->fate == POSTING_SKIPPED ? LACK_UNRECORDED : LACK_ABSENT;
	if (has_channel)
		pass_over(matcher, &posting->channel, RECEIVER, posting->count, lack);
	return posting->fate == POSTING_RECEIVED ? launch_alone(matcher, &posting->channel, comm, lack) : NULL;
}

static struct message *post(struct matcher *matcher, struct party *party, const struct event *event,
			    const int64_t key[2])
{
	if (!party->postings)
		party->postings = ahead_open(&postings_source, &party->of);
	const struct posting *next = ahead_next(party->postings);
	if (!next || next->fate == POSTING_VOID)
		return NULL;
	struct posting posting = *next;
	struct flight *flight = add_receive(matcher, party, &posting, next->channel.comm);
	if (!flight)
		return NULL;
	MAP_GET(&party->awaited, struct awaited_post, key)->ticket = flight->message.ticket;
	if (event->kind != KIND_POST)
		return NULL;
	flight->message.posted = event->time;
	return &flight->message;
}

/* For a `send`, a `skip`, or a `recv` that was not posted before. NULL for a `skip`. */
static struct flight *add_line(struct matcher *matcher, struct party *party, const struct event *event)
{
	struct sequence sequence;
	int64_t count = sequence_of(event, &sequence);
	if (!count || (sequence.kind != KIND_SEND && sequence.kind != KIND_RECV))
		return NULL;
	struct posting posting = posting_of_sequence(&sequence, event, count);
	if (sequence.variant == VARIANT_CUT)
		return event->kind == KIND_SKIP ? NULL : launch_alone(matcher, &posting.channel, event->comm, LACK_CUT);
	if (sequence.kind == KIND_RECV)
		return add_receive(matcher, party, &posting, event->comm);
	if (event->kind == KIND_SEND)
		return add_end(matcher, party, SENDER, &posting.channel, event->comm);
	pass_over(matcher, &posting.channel, SENDER, count, LACK_UNRECORDED);
	return NULL;
}

static struct flight *claim(struct matcher *matcher, struct party *party, const int64_t key[2])
{
	struct awaited_post *awaited = MAP_FIND(&party->awaited, struct awaited_post, key);
	struct flight *flight = awaited ? flight_of(matcher, awaited->ticket) : NULL;
	if (awaited)
		MAP_REMOVE(&party->awaited, awaited);
	return flight;
}

struct message *matcher_take(struct matcher *matcher, const struct event *event)
{
	if (matcher->finished)
		message_release(matcher, &matcher->finished->message);
	matcher->finished = NULL;
	if (matcher->resident > matcher->resident_max)
		park_all(matcher);
	const struct node *node = MATCH_KINDS & KIND_BIT(event->kind) ? trace_node(matcher->trace, event->node) : NULL;
	if (!node || !matcher_heeds(node, event))
		return NULL;
	struct party *party = &matcher->parties[node - matcher->trace->nodes];
	if (!party->of.node) /* a rank of `analyze` meets few of the nodes */
		*party = (struct party){{matcher->trace, node}, .awaited = MAP_OF(struct awaited_post)};
	struct posting_step step = posting_step(node, event);
	if (step.begins)
		return post(matcher, party, event, step.key);
	if (event->kind == KIND_POST)
		return NULL;
	struct flight *flight = step.ends ? claim(matcher, party, step.key) : NULL;
	if (!(matcher->finished = flight ?: add_line(matcher, party, event)))
		return NULL;
	struct message *message = &matcher->finished->message;
	message->comm = message->comm ?: event->comm;
	*(event->kind == KIND_SEND ? &message->send : &message->recv) =
		(struct message_end){event->time, event->bytes, event->thread, event->name, event->site};
	return message;
}

void matcher_rest(struct matcher *matcher, const struct node *node)
{
	struct party *party = &matcher->parties[node - matcher->trace->nodes];
	if (party->postings)
		ahead_rest(party->postings);
	if (!party->awaited.count)
		map_free(&party->awaited);
}

int64_t matcher_unrecorded(const struct matcher *matcher)
{
	return matcher->unrecorded;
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
	MAP_EACH (&matcher->queues, struct channel_queue, queue) {
		bool doubtful = matcher->undecided.count &&
				wildcards_taken(matcher->wildcards, &queue->key, &matcher->undecided).most;
		for (struct flight *flight = flight_of(matcher, queue->first); flight;
		     flight = flight_of(matcher, flight->behind))
			note_lone(matcher, flight, doubtful ? LACK_UNKNOWN : LACK_ABSENT);
	}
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
				    MAP_OF(struct channel_queue),
				    .undecided = MAP_OF(struct channel_count),
				    .taken = MAP_OF(struct channel_count),
				    .foreseen = foreseen,
				    .resident_max = SIZE_MAX,
				    .parked = paged_holding(sizeof(struct flight) + extra_bytes, RESIDENT_MIN),
				    .extra_bytes = extra_bytes};
	return matcher;
}

int matcher_close(struct matcher *matcher)
{
	int result = matcher->failed ? -1 : 0;
	for (struct party *party = matcher->parties; party < matcher->parties + matcher->trace->node_count; party++) {
		result |= party->postings ? ahead_close(party->postings) : 0;
		if (party->of.node)
			map_free(&party->awaited);
	}
	for (struct flight *flight = LIST_FIRST(&matcher->flights), *next; flight; flight = next) {
		next = LIST_NEXT(flight, all);
		free(flight);
	}
	while (matcher->spare_count)
		free(matcher->spares[--matcher->spare_count]);
	result |= paged_status(&matcher->parked);
	paged_free(&matcher->parked);
	buffer_free(&matcher->addresses);
	buffer_free(&matcher->vacant);
	map_free(&matcher->queues);
	map_free(&matcher->undecided);
	map_free(&matcher->taken);
	free(matcher->parties);
	free(matcher);
	return result;
}
