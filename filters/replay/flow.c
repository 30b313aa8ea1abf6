#include "filters/replay/flow.h"

#include <stdlib.h>

#include "filters/replay/rota.h"

#define AWAITED (INT64_MIN + 1)

struct asker {
	int32_t node;
	uint32_t place; /* in its step */
	uint64_t serial;
};

struct letter {
	enum { OFFER, ASK, ANSWER } type;
	int32_t partners; /* for an offer, the asks to come; for an ask, the offers */
	uint16_t chain;	  /* TIE_HAS_NEXT and TIE_HAS_PREVIOUS */
	bool relayed;
	uint64_t key;
	union {
		int64_t value;
		struct asker asker;
	};
};

struct answer {
	int type;
	struct asker asker;
	int64_t value;
};

/* Where the offers and the asks of one key meet. */
struct slot {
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
	const struct share *share;
	struct flow_pass pass;
	enum record_type incoming;
	uint16_t upstream, downstream; /* in a chain */
	struct rota *rota;
	struct walker *walkers;
	struct map slots;
	int64_t given_up;
};

static void take_answer(struct flow *flow, struct asker asker, int64_t value)
{
	size_t index = share_index(flow->share, asker.node);
	struct walker *walker = &flow->walkers[index];
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	if (walker->serial != asker.serial || !walker->awaited || values[asker.place] != AWAITED)
		return;
	values[asker.place] = value;
	if (--walker->awaited == 0)
		rota_wake(flow->rota, index);
}

static void answer(struct flow *flow, struct asker asker, int64_t value)
{
	int rank = flow->share->crew->size == 1 ? 0 : share_owner(flow->share, asker.node);
	if (rank == flow->share->crew->rank)
		take_answer(flow, asker, value);
	else
		rota_send(flow->rota, rank, &(struct answer){ANSWER, asker, value}, sizeof(struct answer));
}

static void note_offer(const struct flow *flow, struct slot *slot, const struct letter *offer)
{
	slot->value = slot->offers++ ? GREATER(slot->value, offer->value) : offer->value;
	if (offer->relayed)
		return;
	slot->asks_wanted = offer->partners;
	if (offer->chain)
		slot->offers_wanted = offer->chain & flow->upstream ? 2 : 1;
	slot->relays = offer->chain & flow->downstream;
}

static void note_ask(struct flow *flow, struct slot *slot, const struct letter *ask)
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

/* True if the letter has become an offer to the next link of a chain. */
static bool meet(struct flow *flow, struct letter *letter)
{
	struct slot *slot = map_get(&flow->slots, &letter->key);
	if (letter->type == OFFER)
		note_offer(flow, slot, letter);
	else
		note_ask(flow, slot, letter);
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
		*letter = (struct letter){OFFER, .relayed = true, .key = slot->key + (uint64_t)flow->pass.direction,
					  .value = slot->value};
	slot->complete |= completes;
	if (slot->complete && slot->asks >= slot->asks_wanted)
		map_remove(&flow->slots, slot);
	return relays;
}

static void deliver(struct flow *flow, int rank, struct letter letter)
{
	for (; rank == flow->share->crew->rank; rank = share_home(flow->share, letter.key))
		if (!meet(flow, &letter))
			return;
	rota_send(flow->rota, rank, &letter, sizeof letter);
}

static void receive(void *context, const void *bytes)
{
	struct flow *flow = context;
	const struct answer *reply = bytes;
	if (reply->type == ANSWER)
		take_answer(flow, reply->asker, reply->value);
	else
		deliver(flow, flow->share->crew->rank, *(const struct letter *)bytes);
}

static bool followed(const struct flow *flow, const struct record *tie)
{
	return tie->partners && flow->pass.follows(flow->pass.context, tie);
}

/* The slot of a direct tie lies with the node that asks. */
static void send(struct flow *flow, const struct record *tie, struct letter letter)
{
	int rank = flow->share->crew->rank;
	if (!(tie->flags & TIE_DIRECT))
		rank = share_home(flow->share, tie->key);
	else if (letter.type == OFFER && flow->share->crew->size > 1)
		rank = share_owner(flow->share, tie->peer);
	letter.key = tie->key;
	letter.partners = tie->partners;
	letter.chain = tie->flags & (TIE_HAS_NEXT | TIE_HAS_PREVIOUS);
	deliver(flow, rank, letter);
}

static void ask(struct flow *flow, struct walker *walker, int32_t node)
{
	const struct step *step = &walker->step;
	int64_t *values = need(buffer_room(&walker->values, (size_t)(step->end - step->point) * sizeof *values));
	walker->serial++;
	STEP_EACH (step, tie) {
		uint32_t place = (uint32_t)(tie - step->point);
		values[place] = NO_VALUE;
		if (tie->type != flow->incoming || !followed(flow, tie))
			continue;
		values[place] = AWAITED;
		walker->awaited++;
		send(flow, tie, (struct letter){ASK, .asker = {node, place, walker->serial}});
	}
}

static void take_step(struct flow *flow, struct walker *walker, size_t index)
{
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	flow->pass.step(flow->pass.context, index, &walker->step, values);
	STEP_EACH (&walker->step, tie)
		if (tie->type != flow->incoming && followed(flow, tie))
			send(flow, tie, (struct letter){OFFER, .value = values[tie - walker->step.point]});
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
			ask(flow, walker, flow->share->nodes[turn->index].number);
		}
		if (walker->awaited)
			return TURN_BLOCKED;
		take_step(flow, walker, turn->index);
	}
	return TURN_OVER;
}

static bool awaits_future(const struct walker *walker, const struct record *tie)
{
	return BUFFER_ITEMS(&walker->values, int64_t)[tie - walker->step.point] == AWAITED &&
	       tie->type == RECORD_NEED && tie->given > walker->step.point->time;
}

static bool unfounded(void *context, size_t index)
{
	const struct walker *walker = &((struct flow *)context)->walkers[index];
	STEP_EACH (&walker->step, tie)
		if (awaits_future(walker, tie))
			return true;
	return false;
}

static void give_up(void *context, size_t index)
{
	struct flow *flow = context;
	struct walker *walker = &flow->walkers[index];
	int64_t *values = BUFFER_ITEMS(&walker->values, int64_t);
	bool some = unfounded(flow, index);
	STEP_EACH (&walker->step, tie)
		if (some ? awaits_future(walker, tie) : values[tie - walker->step.point] == AWAITED) {
			values[tie - walker->step.point] = NO_VALUE;
			walker->awaited--;
			flow->given_up++;
		}
}

int64_t flow_run(const struct share *share, struct flow_pass pass)
{
	bool forward = pass.direction == FORWARD;
	struct flow flow = {share,
			    pass,
			    forward ? RECORD_NEED : RECORD_GIVE,
			    .upstream = forward ? TIE_HAS_PREVIOUS : TIE_HAS_NEXT,
			    .downstream = forward ? TIE_HAS_NEXT : TIE_HAS_PREVIOUS,
			    .walkers = allocate(share->count, sizeof *flow.walkers),
			    .slots = MAP_OF(struct slot)};
	flow.rota = rota_open(share, (struct pass){walk, receive, give_up, unfounded, .context = &flow});
	for (size_t i = 0; i < share->count; i++)
		flow.walkers[i].cursor = cursor_open(pass.tapes, i, pass.direction);
	int result = rota_run(flow.rota);
	if (result == 0)
		crew_sum(share->crew, &flow.given_up, 1);
	for (size_t i = 0; i < share->count; i++) {
		cursor_close(&flow.walkers[i].cursor);
		buffer_free(&flow.walkers[i].values);
	}
	MAP_EACH (&flow.slots, struct slot, slot)
		buffer_free(&slot->others);
	map_free(&flow.slots);
	free(flow.walkers);
	rota_close(flow.rota);
	return result < 0 ? -1 : flow.given_up;
}
