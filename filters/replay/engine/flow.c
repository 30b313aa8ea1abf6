#include "filters/replay/engine/flow.h"

#include <assert.h>
#include <stdlib.h>

#include "filters/replay/engine/scheduler.h"
#include "monitor/base/map.h"

#define AWAITED (INT64_MIN + 1)

struct asker {
	int32_t track;
	uint32_t place; /* in its step */
	uint64_t serial;
};

struct packet {
	enum { OFFER, ASK, ANSWER } type;
	int32_t partners; /* for an offer, the asks to come; for an ask, the offers */
	uint16_t chain;	  /* EDGE_HAS_NEXT and EDGE_HAS_PREVIOUS */
	bool relayed;
	uint64_t key;
	union {
		int64_t value;
		struct asker asker;
	};
};

struct flow_answer {
	int type;
	struct asker asker;
	int64_t value;
};

/* Where the offers and the asks of one key meet. */
struct flow_slot {
	uint64_t key;
	int64_t value;
	int32_t offers, offers_wanted; /* none are wanted until that is known */
	int32_t asks, asks_wanted;
	bool relays, complete;
	struct asker first;
	struct buffer others;
};

struct walker {
	struct cursor cursor;
	struct step step; /* no point between steps */
	struct buffer values;
	uint64_t serial;
	size_t awaited;
};

struct flow {
	const struct partition *partition;
	struct flow_pass pass;
	enum record_type incoming;
	uint16_t upstream, downstream; /* in a chain */
	struct scheduler *scheduler;
	struct walker *walkers;
	struct map slots;
	int64_t given_up;
};

static void take_answer(struct flow *flow, struct asker asker, int64_t value)
{
	size_t index = (size_t)asker.track - flow->partition->first;
	struct walker *walker = &flow->walkers[index];
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	if (walker->serial != asker.serial || !walker->awaited || values[asker.place] != AWAITED)
		return;
	values[asker.place] = value;
	if (--walker->awaited == 0)
		scheduler_wake(flow->scheduler, index);
}

static void answer(struct flow *flow, struct asker asker, int64_t value)
{
	int rank = track_owner(flow->partition, asker.track);
	if (rank == flow->partition->group->rank)
		take_answer(flow, asker, value);
	else
		scheduler_send(flow->scheduler, rank, &(struct flow_answer){ANSWER, asker, value},
			       sizeof(struct flow_answer));
}

static void note_offer(const struct flow *flow, struct flow_slot *slot, const struct packet *offer)
{
	slot->value = slot->offers++ ? GREATER(slot->value, offer->value) : offer->value;
	if (offer->relayed)
		return;
	slot->asks_wanted = offer->partners;
	if (offer->chain)
		slot->offers_wanted = offer->chain & flow->upstream ? 2 : 1;
	slot->relays = offer->chain & flow->downstream;
}

static void note_ask(struct flow *flow, struct flow_slot *slot, const struct packet *ask)
{
	if (!ask->chain)
		slot->offers_wanted = ask->partners;
	if (slot->complete)
		answer(flow, ask->asker, slot->value);
	else if (slot->asks)
		*BUFFER_PUSH(&slot->others, struct asker) = ask->asker;
	else
		slot->first = ask->asker;
	slot->asks++;
}

/* True if the packet has become an offer to the next link of a chain. */
static bool meet(struct flow *flow, struct packet *packet)
{
	struct flow_slot *slot = map_get(&flow->slots, &packet->key);
	if (packet->type == OFFER)
		note_offer(flow, slot, packet);
	else
		note_ask(flow, slot, packet);
	bool completes = !slot->complete && slot->offers_wanted && slot->offers >= slot->offers_wanted;
	bool relays = completes && slot->relays;
	if (completes && slot->asks) {
		answer(flow, slot->first, slot->value);
		BUFFER_EACH (&slot->others, struct asker, asker)
			answer(flow, *asker, slot->value);
		if (slot->others.data)
			buffer_free(&slot->others);
	}
	if (relays)
		*packet = (struct packet){OFFER, .relayed = true, .key = slot->key + (uint64_t)flow->pass.direction,
					  .value = slot->value};
	slot->complete |= completes;
	if (slot->complete && slot->asks >= slot->asks_wanted)
		map_remove(&flow->slots, slot);
	return relays;
}

static void deliver(struct flow *flow, int rank, struct packet packet)
{
	for (; rank == flow->partition->group->rank; rank = partition_home(flow->partition, packet.key))
		if (!meet(flow, &packet))
			return;
	scheduler_send(flow->scheduler, rank, &packet, sizeof packet);
}

static void receive(void *context, const void *bytes)
{
	struct flow *flow = context;
	const struct flow_answer *reply = bytes;
	if (reply->type == ANSWER)
		take_answer(flow, reply->asker, reply->value);
	else
		deliver(flow, flow->partition->group->rank, *(const struct packet *)bytes);
}

static bool followed(const struct flow *flow, const struct record *edge)
{
	return edge->partners && flow->pass.follows(flow->pass.context, edge);
}

/* The slot of a direct edge lies with the track that asks. */
static void send(struct flow *flow, const struct record *edge, struct packet packet)
{
	int rank = flow->partition->group->rank;
	if (!(edge->flags & EDGE_DIRECT))
		rank = partition_home(flow->partition, edge->key);
	else if (packet.type == OFFER)
		rank = track_owner(flow->partition, edge->peer);
	packet.key = edge->key;
	packet.partners = edge->partners;
	packet.chain = edge->flags & (EDGE_HAS_NEXT | EDGE_HAS_PREVIOUS);
	deliver(flow, rank, packet);
}

static void ask(struct flow *flow, struct walker *walker, int32_t track)
{
	const struct step *step = &walker->step;
	int64_t *values = must_alloc(buffer_room(&walker->values, (size_t)(step->end - step->point) * sizeof *values));
	walker->serial++;
	STEP_EACH (step, edge) {
		uint32_t place = (uint32_t)(edge - step->point);
		values[place] = NO_VALUE;
		if (edge->type != flow->incoming || !followed(flow, edge))
			continue;
		values[place] = AWAITED;
		walker->awaited++;
		send(flow, edge, (struct packet){ASK, .asker = {track, place, walker->serial}});
	}
}

static void take_step(struct flow *flow, struct walker *walker, size_t index)
{
	assert(!walker->awaited && walker->step.point->type == RECORD_POINT);
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	flow->pass.step(flow->pass.context, index, &walker->step, values);
	STEP_EACH (&walker->step, edge)
		if (edge->type != flow->incoming && followed(flow, edge))
			send(flow, edge, (struct packet){OFFER, .value = values[edge - walker->step.point]});
	walker->step.point = NULL;
}

static enum outcome walk(void *context, struct turn *turn)
{
	struct flow *flow = context;
	struct walker *walker = &flow->walkers[turn->index];
	for (; turn->steps > 0; turn->steps--) {
		if (!walker->step.point) {
			if (!cursor_next(&walker->cursor, &walker->step))
				return cursor_close(&walker->cursor) < 0 ? TURN_FAILED : TURN_DONE;
			turn->clock = walker->step.point->time * flow->pass.direction;
			ask(flow, walker, (int32_t)(flow->partition->first + turn->index));
		}
		if (walker->awaited)
			return TURN_BLOCKED;
		take_step(flow, walker, turn->index);
	}
	return TURN_OVER;
}

static bool awaits_future(const struct walker *walker, const struct record *edge)
{
	return BUFFER_ITEMS(&walker->values, int64_t)[edge - walker->step.point] == AWAITED &&
	       edge->type == RECORD_TARGET && edge->given > walker->step.point->time;
}

static bool unfounded(void *context, size_t index)
{
	const struct walker *walker = &((struct flow *)context)->walkers[index];
	STEP_EACH (&walker->step, edge)
		if (awaits_future(walker, edge))
			return true;
	return false;
}

static void give_up(void *context, size_t index)
{
	struct flow *flow = context;
	struct walker *walker = &flow->walkers[index];
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	bool some = unfounded(flow, index);
	STEP_EACH (&walker->step, edge)
		if (some ? awaits_future(walker, edge) : values[edge - walker->step.point] == AWAITED) {
			values[edge - walker->step.point] = NO_VALUE;
			walker->awaited--;
			flow->given_up++;
		}
}

int64_t flow_run(const struct partition *partition, struct flow_pass pass)
{
	bool forward = pass.direction == FORWARD;
	struct flow flow = {partition,
			    pass,
			    forward ? RECORD_TARGET : RECORD_SOURCE,
			    .upstream = forward ? EDGE_HAS_PREVIOUS : EDGE_HAS_NEXT,
			    .downstream = forward ? EDGE_HAS_NEXT : EDGE_HAS_PREVIOUS,
			    .walkers = allocate(partition->count, sizeof *flow.walkers),
			    .slots = MAP_OF(struct flow_slot)};
	flow.scheduler = scheduler_open(partition, (struct pass){walk, receive, give_up, unfounded, .context = &flow});
	for (size_t i = 0; i < partition->count; i++)
		flow.walkers[i].cursor = cursor_open(pass.tapes, i, pass.direction);
	int result = scheduler_run(flow.scheduler);
	if (result == 0)
		group_sum(partition->group, &flow.given_up, 1);
	for (size_t i = 0; i < partition->count; i++) {
		cursor_close(&flow.walkers[i].cursor);
		buffer_free(&flow.walkers[i].values);
	}
	MAP_EACH (&flow.slots, struct flow_slot, slot)
		buffer_free(&slot->others);
	map_free(&flow.slots);
	free(flow.walkers);
	scheduler_close(flow.scheduler);
	return result < 0 ? -1 : flow.given_up;
}
