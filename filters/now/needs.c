#include "filters/now/needs.h"

#include "filters/model/calls.h"
#include "filters/now/awaited.h"

/* No network takes seconds over so much. */
enum { SMALL_BYTES = 64 << 10 };

/* One instance of a collective. */
struct round {
	struct instance_key {
		struct rounds rounds;
		int64_t ordinal;
	} key;
	struct node_set *absent;
	const struct event *versions[2]; /* the first member's line, and the first that disagrees with it */
};

struct weighing {
	struct stands *stands;
	struct job_ledger *ledger;
	struct map rounds;
};

size_t need_nodes(const struct need *need, const int32_t **nodes)
{
	*nodes = need->state > NEED_PEER ? BUFFER_ITEMS(&need->nodes->nodes, int32_t) : &need->peer;
	return need->state > NEED_PEER ? BUFFER_COUNT(&need->nodes->nodes, int32_t) : need->state == NEED_PEER;
}

bool need_is_collective(const struct need *need)
{
	return need->line.kind == KIND_COLL ||
	       (need->line.kind == KIND_CALL && call_type(need->line.name).shape != SHAPE_NONE);
}

static void add_need(struct stand *stand, struct event line, enum kind kind)
{
	line.kind = kind;
	*BUFFER_PUSH(&stand->needs, struct need) = (struct need){line, .state = NEED_MET};
}

/* An exchange with no source shows its destination there. So a source that is the same as that may be none. */
static int list_needs(struct trace *trace, struct stand *stand)
{
	enum call_class class = call_type(stand->call.name).class;
	if (stand->polls_several && stand->state == STAND_POLLING) {
		add_need(stand, stand->call, KIND_CALL);
		return 0;
	}
	if (class == CALL_WAIT || class == CALL_TEST)
		return awaited_list(trace, stand);
	if (class == CALL_RECV || class == CALL_SENDRECV || class == CALL_PROBE)
		add_need(stand, stand->call, KIND_POST);
	if (stand->start.kind != KIND_CALL && stand->state == STAND_IN_CALL)
		add_need(stand, stand->start, stand->start.kind);
	if (!stand->needs.length)
		add_need(stand, stand->call, KIND_CALL);
	bool alike =
		class == CALL_SENDRECV && stand->call.peer == stand->start.peer && stand->call.tag == stand->start.tag;
	stand->needed = alike ? 0 : BUFFER_COUNT(&stand->needs, struct need);
	return 0;
}

static void need_peer(struct need *need, int32_t peer, bool firm)
{
	need->state = NEED_PEER;
	need->peer = peer;
	need->firm = firm;
}

/* More receives than sends mean that the sender was seen earlier, or that its lines are missing. */
static void weigh_receive(struct job_ledger *ledger, struct need *need, unsigned habits)
{
	struct channel channel = channel_of(&need->line, false);
	int64_t unreceived = channel_count(&ledger->unreceived, &channel);
	bool pvm = call_type(need->line.name).pvm;
	if (channel_is_wild(&channel) ? ledger_offer(ledger, &channel) != NULL
				      : unreceived < 0 || unreceived > (habits & HABIT_REQUESTS ? 0 : need->earlier))
		return;
	need_peer(need, channel.from, true);
	if (channel.from == NONE) {
		need->state = NEED_ANY;
		need->nodes = ledger_members(ledger, pvm ? NULL : channel.comm);
	}
	if (pvm && (channel.from == NONE || channel.from == channel.to))
		need->doubt = DOUBT_PVM;
	else if (pvm && habits & HABIT_HOOKS)
		need->doubt = DOUBT_HOOKS;
}

static void weigh_send(struct job_ledger *ledger, struct need *need)
{
	struct channel channel = channel_of(&need->line, true);
	if (call_type(need->line.name).buffered || channel.to == NONE)
		return;
	if (channel_count(&ledger->unreceived, &channel) <= need->later)
		need->state = NEED_DONE;
	else if (!ledger_expects(ledger, &channel))
		need_peer(need, channel.to, attrs_has(&need->line, ATTR_SYNC));
}

/* PVM's members come and go, so that counts say nothing. */
static bool has_entered(const struct weighing *weighing, const struct round *round, const struct event *line,
			int32_t member)
{
	if (!call_type(line->name).pvm)
		return ledger_entered(weighing->ledger, &round->key.rounds, member) >= round->key.ordinal;
	const struct stand *first = stands_node(weighing->stands, member)->threads;
	return first->state == STAND_IN_CALL && first->call.name == line->name && first->call.comm == line->comm;
}

static struct round *round_of(struct weighing *weighing, const struct need *need)
{
	struct instance_key key;
	if (!need_is_collective(need) || !rounds_of(&need->line, &key.rounds))
		return NULL;
	key.ordinal = ledger_entered(weighing->ledger, &key.rounds, need->line.node) - need->later;
	struct round *round = map_get(&weighing->rounds, &key);
	if (round->absent)
		return round;
	const struct node_set *members = ledger_members(weighing->ledger, key.rounds.comm);
	round->absent = ledger_new_set(weighing->ledger);
	round->absent->partial = members->partial;
	BUFFER_EACH (&members->nodes, int32_t, member)
		if (!has_entered(weighing, round, &need->line, *member))
			*BUFFER_PUSH(&round->absent->nodes, int32_t) = *member;
	return round;
}

static bool disagree(const struct event *a, const struct event *b)
{
	return a->kind == KIND_COLL &&
	       (a->peer != b->peer || (collective_of(a) == OP_ALLREDUCE && a->bytes != b->bytes));
}

static void note_version(struct round *round, const struct event *line)
{
	if (!round->versions[0])
		round->versions[0] = line;
	else if (!round->versions[1] && disagree(round->versions[0], line))
		round->versions[1] = line;
}

static bool is_member(const struct node_set *set, int32_t node)
{
	const int32_t *nodes = BUFFER_ITEMS(&set->nodes, int32_t);
	size_t low = 0, high = BUFFER_COUNT(&set->nodes, int32_t);
	while (low < high && nodes[(low + high) / 2] != node)
		if (nodes[(low + high) / 2] < node)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	return low < high;
}

/* Only data, or a barrier, make a member wait for certain. */
static void choose_partners(struct need *need, const struct round *round)
{
	const struct event *line = &need->line;
	struct call_type type = call_type(attrs_word(line, ATTR_OP) ?: line->name);
	bool plain = line->kind == KIND_COLL && !need->members->inter && !collective_sizes_vary(type);
	bool gets = plain && attrs_number(line, ATTR_IN, line->bytes) > 0;
	need->nodes = round->absent;
	need->state = NEED_ALL;
	need->firm = (plain && type.shape == SHAPE_BARRIER) || (gets && type.shape == SHAPE_ALL_TO_ALL) ||
		     (gets && type.shape == SHAPE_ALL_TO_ONE && line->peer == line->node);
	if (gets && type.shape == SHAPE_ONE_TO_ALL && is_member(round->absent, line->peer))
		need_peer(need, line->peer, true);
	else if (!round->absent->nodes.length && round->versions[1] && !need->members->inter)
		need_peer(need, round->versions[disagree(round->versions[0], line) ? 0 : 1]->node, false);
	else if (!round->absent->nodes.length && !round->absent->partial)
		need->state = NEED_MET;
}

/* Initializing and finalizing name no communicator. A spawned node does them in a world of its own. */
static void weigh_collective(struct weighing *weighing, struct need *need)
{
	const struct round *round = round_of(weighing, need);
	if (!round || !is_member(need->members = ledger_members(weighing->ledger, need->line.comm), need->line.node))
		return;
	choose_partners(need, round);
	if (call_type(need->line.name).pvm)
		need->doubt = DOUBT_PVM;
	else if (!need->firm && GREATER(need->line.bytes, attrs_number(&need->line, ATTR_IN, 0)) > SMALL_BYTES)
		need->doubt = DOUBT_TRANSFER;
}

static void weigh(struct weighing *weighing, struct stand *stand)
{
	unsigned habits = weighing->ledger->habits[stand->node - weighing->stands->nodes];
	enum call_class class = call_type(stand->call.name).class;
	if ((class == CALL_WAIT || class == CALL_TEST) && !stand->needed && habits & HABIT_REQUESTS)
		add_need(stand, stand->call, KIND_CALL);
	NEEDS_EACH(stand, need)
	if (need->line.kind == KIND_POST)
		weigh_receive(weighing->ledger, need, habits);
	else if (need->line.kind == KIND_SEND)
		weigh_send(weighing->ledger, need);
	else
		weigh_collective(weighing, need);
}

int needs_find(struct stands *stands, struct job_ledger *ledger)
{
	bool any = false;
	ledger_want(ledger, NULL);
	STANDS_EACH(stands, stand)
	{
		if (stand_waits(stand) && stand->node->fate != FATE_DIED && list_needs(stands->trace, stand) < 0)
			return -1;
		NEEDS_EACH(stand, need)
		ledger_want(ledger, need->line.comm);
		any |= stand->needs.length;
	}
	if (!any || ledger_count(ledger) < 0)
		return any ? -1 : 0;
	struct weighing weighing = {stands, ledger, MAP_OF(struct round)};
	struct round *round;
	STANDS_EACH(stands, stand)
	if (stand->start.kind == KIND_COLL && stand->needs.length &&
	    (round = round_of(&weighing, BUFFER_ITEMS(&stand->needs, struct need))))
		note_version(round, &stand->start);
	STANDS_EACH(stands, stand)
	if (stand->needs.length)
		weigh(&weighing, stand);
	map_free(&weighing.rounds);
	return 0;
}
