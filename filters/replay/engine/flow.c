#include "filters/replay/engine/flow.h"

#include <assert.h>
#include <stdlib.h>

#include "filters/replay/engine/scheduler.h"
#include "filters/replay/engine/slots.h"

#define AWAITED (INT64_MIN + 1)

struct asker {
	int32_t track;	/* its index; or the complement of another rank, which asks for all of its tracks */
	uint32_t place; /* in its step */
	uint64_t serial;
};

/* What both ends of an edge say of it. */
struct edge_terms {
	uint64_t key;
	int32_t partners; /* for an offer, the asks to come; for an ask, the offers */
	uint16_t chain;	  /* EDGE_HAS_NEXT and EDGE_HAS_PREVIOUS */
	bool relayed;
	int32_t count; /* the offers or asks that this stands for */
	int32_t rank;  /* that asks */
};

/* Only an ask comes without values. */
struct packet {
	enum flow_packet_type { OFFER, ASK, ANSWER } type;
	struct edge_terms terms;
	int64_t values[LANES_MAX];
};

/* This rank's ends of a meeting whose slot lies on another. It sends them as one, once a round. */
struct flow_bundle {
	struct edge_terms offers, asks; /* not yet sent */
	struct buffer askers;		/* not yet answered */
	int64_t values[];
};

/* Where the offers and the asks of one key meet. */
struct flow_slot {
	int32_t offers, offers_wanted;	/* none are wanted until that is known */
	int32_t asks, asks_wanted : 30; /* there is a slot for each request in flight, so its size counts */
	bool relays : 1, complete : 1;
	struct asker first;
	struct buffer *others;
	int64_t values[];
};

struct walker {
	struct cursor cursor;
	struct step step; /* that on which it is blocked; no point between other turns */
	int64_t *values;
	size_t room; /* in records */
	uint64_t serial;
	size_t awaited;
};

struct flow {
	const struct partition *partition;
	struct flow_pass pass;
	enum record_type incoming;
	uint16_t upstream, downstream; /* in a chain */
	int rank;
	bool alone;
	struct scheduler *scheduler;
	struct walker *walkers;
	struct slots slots, bundles;
	struct buffer unsent; /* the keys of the bundles that have something to send */
	int64_t given_up;
	int64_t unknown[LANES_MAX]; /* NO_VALUE in each */
	struct packet packet;	    /* that is being sent */
};

static inline void copy_lanes(const struct flow *flow, int64_t *to, const int64_t *from)
{
	size_t lane = 0;
	do
		to[lane] = from[lane];
	while (++lane < flow->pass.lanes);
}

static inline int64_t *values_at(const struct flow *flow, const struct walker *walker, size_t place)
{
	return walker->values + place * flow->pass.lanes;
}

static inline void take_answer(struct flow *flow, const struct asker *asker, const int64_t *values)
{
	size_t index = (size_t)asker->track;
	struct walker *walker = &flow->walkers[index];
	if (walker->serial != asker->serial || !walker->awaited || *values_at(flow, walker, asker->place) != AWAITED)
		return;
	copy_lanes(flow, values_at(flow, walker, asker->place), values);
	if (--walker->awaited == 0)
		scheduler_wake(flow->scheduler, index);
}

static void send_packet(struct flow *flow, int rank, enum flow_packet_type type, struct edge_terms terms,
			const int64_t *values)
{
	struct packet *packet = &flow->packet;
	packet->type = type;
	packet->terms = terms;
	if (values)
		copy_lanes(flow, packet->values, values);
	scheduler_post(flow->scheduler, rank, packet,
		       offsetof(struct packet, values) + (values ? flow->pass.lanes * sizeof *values : 0));
}

static inline void answer(struct flow *flow, const struct asker *asker, const int64_t *values)
{
	if (asker->track >= 0)
		take_answer(flow, asker, values);
	else
		send_packet(flow, ~asker->track, ANSWER, (struct edge_terms){.key = asker->serial}, values);
}

static void free_others(struct flow_slot *slot)
{
	buffer_free(slot->others);
	free(slot->others);
	slot->others = NULL;
}

/* True if the slot has just become complete, and must pass its values to the next link of a chain. */
ALWAYS_INLINE bool settle(struct flow *flow, struct flow_slot *slot)
{
	if (slot->complete || !slot->offers_wanted || slot->offers < slot->offers_wanted)
		return false;
	slot->complete = true;
	if (slot->asks)
		answer(flow, &slot->first, slot->values);
	if (slot->others) {
		BUFFER_EACH (slot->others, struct asker, asker)
			answer(flow, asker, slot->values);
		free_others(slot);
	}
	return slot->relays;
}

static inline void close_if_done(struct flow *flow, const struct flow_slot *slot, size_t place)
{
	if (slot->complete && slot->asks >= slot->asks_wanted)
		slots_remove(&flow->slots, place);
}

static inline void keep_greatest(const struct flow *flow, int64_t *kept, bool first, const int64_t *values)
{
	if (first)
		copy_lanes(flow, kept, values);
	else
		for (size_t lane = 0; lane < flow->pass.lanes; lane++)
			kept[lane] = GREATER(kept[lane], values[lane]);
}

static inline void note_offer(const struct flow *flow, struct flow_slot *slot, struct edge_terms terms,
			      const int64_t *values)
{
	keep_greatest(flow, slot->values, !slot->offers, values);
	slot->offers += terms.count;
	if (terms.relayed)
		return;
	slot->asks_wanted = terms.partners;
	if (terms.chain)
		slot->offers_wanted = terms.chain & flow->upstream ? 2 : 1;
	slot->relays = terms.chain & flow->downstream;
}

ALWAYS_INLINE struct flow_slot *slot_with(struct flow *flow, uint64_t key, size_t *place)
{
	bool fresh;
	struct flow_slot *slot = slots_get(&flow->slots, key, place, &fresh);
	if (fresh)
		*slot = (struct flow_slot){0};
	return slot;
}

/* True if the next link of a chain is to get the values that it has put into `relayed`. */
ALWAYS_INLINE bool take_offer(struct flow *flow, struct edge_terms terms, const int64_t *values, int64_t *relayed)
{
	size_t place;
	struct flow_slot *slot = slot_with(flow, terms.key, &place);
	note_offer(flow, slot, terms, values);
	bool relays = settle(flow, slot) && relayed;
	if (relays)
		copy_lanes(flow, relayed, slot->values);
	close_if_done(flow, slot, place);
	return relays;
}

static void offer(struct flow *flow, int rank, struct edge_terms terms, const int64_t *values)
{
	int64_t relayed[LANES_MAX];
	for (; rank == flow->rank; rank = partition_home(flow->partition, terms.key)) {
		if (!take_offer(flow, terms, values, relayed))
			return;
		terms = (struct edge_terms){terms.key + (uint64_t)flow->pass.direction, .relayed = true, .count = 1};
		values = relayed;
	}
	send_packet(flow, rank, OFFER, terms, values);
}

/* A link of a chain learns from its own offer how many it wants, so an ask never completes one. */
ALWAYS_INLINE void take_ask(struct flow *flow, struct edge_terms terms, const struct asker *asker)
{
	size_t place;
	struct flow_slot *slot = slot_with(flow, terms.key, &place);
	if (!terms.chain)
		slot->offers_wanted = terms.partners;
	settle(flow, slot);
	if (slot->complete)
		answer(flow, asker, slot->values);
	else if (!slot->asks)
		slot->first = *asker;
	else
		*BUFFER_PUSH(slot->others = slot->others ?: allocate(1, sizeof *slot->others), struct asker) = *asker;
	slot->asks += terms.count;
	close_if_done(flow, slot, place);
}

static struct flow_bundle *bundle_with(struct flow *flow, uint64_t key, size_t *place)
{
	bool fresh;
	struct flow_bundle *bundle = slots_get(&flow->bundles, key, place, &fresh);
	if (fresh)
		*bundle = (struct flow_bundle){0};
	return bundle;
}

/* An ask comes with its asker, and an offer with its values. */
static void add_to_bundle(struct flow *flow, struct edge_terms terms, const struct asker *asker, const int64_t *values)
{
	struct flow_bundle *bundle = bundle_with(flow, terms.key, &(size_t){0});
	struct edge_terms *unsent = asker ? &bundle->asks : &bundle->offers;
	if (!bundle->offers.count && !bundle->asks.count)
		*BUFFER_PUSH(&flow->unsent, uint64_t) = terms.key;
	if (asker)
		*BUFFER_PUSH(&bundle->askers, struct asker) = *asker;
	else
		keep_greatest(flow, bundle->values, !unsent->count, values);
	terms.count += unsent->count;
	terms.rank = flow->rank;
	*unsent = terms;
}

static void send_bundles(void *context)
{
	struct flow *flow = context;
	BUFFER_EACH (&flow->unsent, uint64_t, key) {
		size_t place;
		struct flow_bundle *bundle = bundle_with(flow, *key, &place);
		int home = partition_home(flow->partition, *key);
		if (bundle->offers.count)
			send_packet(flow, home, OFFER, bundle->offers, bundle->values);
		if (bundle->asks.count)
			send_packet(flow, home, ASK, bundle->asks, NULL);
		bundle->offers.count = bundle->asks.count = 0;
		if (!bundle->askers.length)
			slots_remove(&flow->bundles, place);
	}
	flow->unsent.length = 0;
}

/* Each ask that was sent gets an answer, and the first serves all askers. Nothing is unsent while packets come. */
static void answer_bundle(struct flow *flow, uint64_t key, const int64_t *values)
{
	size_t place;
	struct flow_bundle *bundle = bundle_with(flow, key, &place);
	BUFFER_EACH (&bundle->askers, struct asker, asker)
		take_answer(flow, asker, values);
	buffer_free(&bundle->askers);
	slots_remove(&flow->bundles, place);
}

static void receive(void *context, const void *bytes)
{
	struct flow *flow = context;
	const struct packet *packet = bytes;
	if (packet->type == ANSWER)
		answer_bundle(flow, packet->terms.key, packet->values);
	else if (packet->type == ASK)
		take_ask(flow, packet->terms, &(struct asker){~packet->terms.rank, .serial = packet->terms.key});
	else
		offer(flow, flow->rank, packet->terms, packet->values);
}

static inline bool followed(const struct flow *flow, const struct record *edge)
{
	return edge->partners && (edge->flags & EDGES_FIRM || flow->pass.follows(flow->pass.context, edge));
}

static inline struct edge_terms terms_of(const struct record *edge)
{
	return (struct edge_terms){edge->key, edge->partners,
				   .chain = edge->flags & (EDGE_HAS_NEXT | EDGE_HAS_PREVIOUS), .count = 1};
}

/* The slot of a direct edge lies with the track that asks. */
static inline int slot_rank(const struct flow *flow, const struct record *edge, bool asks)
{
	if (flow->alone || (edge->flags & EDGE_DIRECT && asks))
		return flow->rank;
	return edge->flags & EDGE_DIRECT ? track_owner(flow->partition, edge->peer)
					 : partition_home(flow->partition, edge->key);
}

/* The usual edge, which gets code of its own: its slot is on this rank, and no link of a chain. */
static inline bool is_simple(const struct flow *flow, const struct record *edge)
{
	return LIKELY(flow->alone && !terms_of(edge).chain);
}

static inline struct edge_terms simple_terms(const struct record *edge)
{
	return (struct edge_terms){edge->key, edge->partners, .count = 1};
}

static __attribute__((noinline)) void ask_anywhere(struct flow *flow, const struct record *edge, struct asker asker)
{
	if (slot_rank(flow, edge, true) == flow->rank)
		take_ask(flow, terms_of(edge), &asker);
	else
		add_to_bundle(flow, terms_of(edge), &asker, NULL);
}

static __attribute__((noinline)) void offer_anywhere(struct flow *flow, const struct record *edge,
						     const int64_t *values)
{
	int rank = slot_rank(flow, edge, false);
	if (rank == flow->rank || edge->flags & EDGE_DIRECT)
		offer(flow, rank, terms_of(edge), values);
	else
		add_to_bundle(flow, terms_of(edge), NULL, values);
}

static inline void leave_unknown(const struct flow *flow, int64_t *values)
{
	copy_lanes(flow, values, flow->unknown);
}

/* It awaits one more meanwhile, so that no answer wakes it. */
static inline void ask(struct flow *flow, struct walker *walker, int32_t track)
{
	const struct step step = walker->step;
	if (UNLIKELY((size_t)(step.end - step.point) > walker->room)) {
		walker->room = (size_t)(step.end - step.point);
		free(walker->values);
		walker->values = allocate(walker->room * flow->pass.lanes, sizeof *walker->values);
	}
	walker->serial++;
	walker->awaited = 1;
	STEP_EACH (&step, edge) {
		if (edge->type != flow->incoming)
			continue;
		struct asker asker = {track, (uint32_t)(edge - step.point), walker->serial};
		if (!followed(flow, edge)) {
			leave_unknown(flow, values_at(flow, walker, asker.place));
			continue;
		}
		*values_at(flow, walker, asker.place) = AWAITED;
		walker->awaited++;
		if (is_simple(flow, edge))
			take_ask(flow, simple_terms(edge), &asker);
		else
			ask_anywhere(flow, edge, asker);
	}
	walker->awaited--;
}

static inline void take_step(struct flow *flow, struct walker *walker, size_t index)
{
	const struct step step = walker->step;
	assert(!walker->awaited);
	flow->pass.step(flow->pass.context, index, &walker->step, walker->values);
	STEP_EACH (&step, edge) {
		if (edge->type == flow->incoming || !followed(flow, edge))
			continue;
		const int64_t *values = values_at(flow, walker, (size_t)(edge - step.point));
		if (is_simple(flow, edge))
			take_offer(flow, simple_terms(edge), values, NULL);
		else
			offer_anywhere(flow, edge, values);
	}
}

ALWAYS_INLINE void fetch_walker(const struct walker *walker)
{
	fetch(walker->step.point, 2 * sizeof(struct record));
	fetch(walker->values, CACHE_LINE);
	cursor_fetch(&walker->cursor);
}

static enum outcome walk(void *context, struct turn *turn)
{
	struct flow *flow = context;
	struct walker *walker = &flow->walkers[turn->index];
	fetch_walker(&flow->walkers[turn->next]);
	if (walker->awaited) /* it has given up only some */
		return TURN_BLOCKED;
	if (walker->step.point) {
		take_step(flow, walker, turn->index);
		turn->steps--;
	}
	for (; turn->steps > 0; turn->steps--) {
		if (!cursor_next(&walker->cursor, &walker->step))
			return cursor_close(&walker->cursor) < 0 ? TURN_FAILED : TURN_DONE;
		assert(walker->step.point->type == RECORD_POINT);
		if (!step_has_edges(&walker->step)) {
			flow->pass.step(flow->pass.context, turn->index, &walker->step, flow->unknown);
			continue;
		}
		ask(flow, walker, (int32_t)turn->index);
		if (walker->awaited)
			break;
		take_step(flow, walker, turn->index);
	}
	turn->clock = walker->step.point->time * flow->pass.direction;
	walker->step.point = walker->awaited ? walker->step.point : NULL;
	return walker->awaited ? TURN_BLOCKED : TURN_OVER;
}

static bool is_awaited(const struct flow *flow, const struct walker *walker, const struct record *edge)
{
	return edge->type == flow->incoming && *values_at(flow, walker, (size_t)(edge - walker->step.point)) == AWAITED;
}

static bool awaits_future(const struct flow *flow, const struct walker *walker, const struct record *edge)
{
	return is_awaited(flow, walker, edge) && edge->type == RECORD_TARGET && edge->given > walker->step.point->time;
}

static bool unfounded(void *context, size_t index)
{
	const struct flow *flow = context;
	STEP_EACH (&flow->walkers[index].step, edge)
		if (awaits_future(flow, &flow->walkers[index], edge))
			return true;
	return false;
}

static void give_up(void *context, size_t index)
{
	struct flow *flow = context;
	struct walker *walker = &flow->walkers[index];
	bool some = unfounded(flow, index);
	STEP_EACH (&walker->step, edge)
		if ((some ? awaits_future : is_awaited)(flow, walker, edge)) {
			leave_unknown(flow, values_at(flow, walker, (size_t)(edge - walker->step.point)));
			walker->awaited--;
			flow->given_up++;
		}
}

static void flow_close(struct flow *flow)
{
	for (size_t i = 0; i < flow->partition->count; i++) {
		cursor_close(&flow->walkers[i].cursor);
		free(flow->walkers[i].values);
	}
	for (size_t place = 0; place < flow->slots.size; place++) {
		struct flow_slot *slot = slots_at(&flow->slots, place);
		if (slot && slot->others)
			free_others(slot);
	}
	for (size_t place = 0; place < flow->bundles.size; place++) {
		struct flow_bundle *bundle = slots_at(&flow->bundles, place);
		if (bundle)
			buffer_free(&bundle->askers);
	}
	slots_close(&flow->slots);
	slots_close(&flow->bundles);
	buffer_free(&flow->unsent);
	free(flow->walkers);
	scheduler_close(flow->scheduler);
}

int64_t flow_run(const struct partition *partition, struct flow_pass pass)
{
	assert(pass.lanes >= 1 && pass.lanes <= LANES_MAX);
	bool forward = pass.direction == FORWARD;
	struct flow flow = {partition,
			    pass,
			    forward ? RECORD_TARGET : RECORD_SOURCE,
			    .upstream = forward ? EDGE_HAS_PREVIOUS : EDGE_HAS_NEXT,
			    .downstream = forward ? EDGE_HAS_NEXT : EDGE_HAS_PREVIOUS,
			    .rank = partition->group->rank,
			    .alone = partition->group->size == 1,
			    .walkers = allocate(partition->count, sizeof *flow.walkers),
			    .slots = slots_open(sizeof(struct flow_slot) + pass.lanes * sizeof(int64_t)),
			    .bundles = slots_open(sizeof(struct flow_bundle) + pass.lanes * sizeof(int64_t))};
	for (size_t lane = 0; lane < pass.lanes; lane++)
		flow.unknown[lane] = NO_VALUE;
	flow.scheduler = scheduler_open(
		partition, (struct pass){walk, receive, give_up, unfounded, .release = send_bundles, .context = &flow});
	for (size_t i = 0; i < partition->count; i++)
		flow.walkers[i].cursor = cursor_open(pass.tapes, i, pass.direction, pass.sieve);
	int result = scheduler_run(flow.scheduler);
	if (result == 0)
		group_sum(partition->group, &flow.given_up, 1);
	flow_close(&flow);
	return result < 0 ? -1 : flow.given_up;
}
