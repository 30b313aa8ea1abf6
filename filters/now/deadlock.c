#include "filters/now/deadlock.h"

#include <stdlib.h>

#include "filters/model/calls.h"

/* It opens once so many of its inputs have. The first ones stand for the nodes. */
struct gate {
	int64_t missing;
	size_t wire; /* the first that leaves it, plus one */
};

struct gate_wire {
	size_t to, next;
};

struct circuit {
	const struct stands *stands;
	struct buffer gates, wires;
	size_t open;	 /* a gate that is */
	size_t *of_sets; /* two for each of the ledger's, for any and for all of its nodes; 0 until it is made */
	bool proving;
};

static bool finalizes(const struct stand *stand)
{
	return stand->state == STAND_IN_CALL && call_type(stand->call.name).class == CALL_FINALIZE &&
	       call_type(stand->call.name).shape != SHAPE_NONE;
}

bool node_has_left(const struct node_stand *node)
{
	bool left = node->fate == FATE_FINISHED || node->fate == FATE_DIED;
	THREADS_EACH(node, stand)
	left |= finalizes(stand);
	return left;
}

/* Unless MPI lets its threads call at once, one that is in a call shuts the others out. A thread that has only ever
 * been sampled, and not lately, counts among the node's strangers. */
static bool may_communicate(const struct stand *stand, bool shut_out)
{
	if (stand_rests(stand) && (stand->state == STAND_ENDED || stand_age(stand) >= LATELY))
		return false;
	if (stand->state == STAND_UNSEEN && !stand->call.name && stand->node->multiple)
		return false;
	return !shut_out || stand->heard != NONE;
}

bool node_waits(const struct node_stand *node)
{
	bool waits = false, shut_out = false;
	THREADS_EACH(node, stand)
	{
		waits |= stand->needs.length;
		shut_out |= stand->needs.length && stand->state == STAND_IN_CALL && !node->multiple && !node->pvm;
	}
	THREADS_EACH(node, stand)
	waits &= stand->needs.length || !may_communicate(stand, shut_out);
	return waits;
}

static enum doubt need_doubt(const struct stand *stand, const struct need *need)
{
	bool takes_time = !need->firm || !stand->needed || stand->node->multiple; /* to count the strangers anew */
	bool early = need->state >= NEED_PEER && takes_time && stand_age(stand) < LONG_STILL;
	return need->doubt ?: early ? DOUBT_EARLY : DOUBT_NONE;
}

/* A node that has ended a session may begin another. */
static enum doubt own_doubt(const struct stands *stands, const struct job_ledger *ledger, const struct node_stand *node)
{
	struct call_type last = call_type(node->threads->call.name);
	if (node->torn || ledger->lacks_lines)
		return DOUBT_TRACE;
	if (node->fate == FATE_FINISHED || node->fate == FATE_DIED)
		return last.class == CALL_FINALIZE && last.shape == SHAPE_NONE && !last.pvm ? DOUBT_HOOKS : DOUBT_NONE;
	enum doubt doubt = node->strangers ? DOUBT_THREADS : DOUBT_NONE;
	THREADS_EACH(node, stand)
	if (stand->needs.length && call_polls(stand->call.name))
		doubt = DOUBT_POLLS;
	else if (finalizes(stand) && ledger->habits[node - stands->nodes] & HABIT_HOOKS)
		doubt = GREATER(doubt, DOUBT_HOOKS);
	return doubt;
}

enum doubt node_doubt(const struct stands *stands, const struct job_ledger *ledger, const struct node_stand *node)
{
	enum doubt doubt = own_doubt(stands, ledger, node);
	THREADS_EACH(node, stand)
	NEEDS_EACH(stand, need)
	doubt = finalizes(stand) ? doubt : GREATER(doubt, need_doubt(stand, need));
	return doubt;
}

static size_t add_gate(struct circuit *circuit, int64_t missing)
{
	BUFFER_PUSH(&circuit->gates, struct gate)->missing = missing;
	return BUFFER_COUNT(&circuit->gates, struct gate) - 1;
}

static void connect(struct circuit *circuit, size_t from, size_t to)
{
	struct gate *gate = &BUFFER_ITEMS(&circuit->gates, struct gate)[from];
	*BUFFER_PUSH(&circuit->wires, struct gate_wire) = (struct gate_wire){to, gate->wire};
	gate->wire = BUFFER_COUNT(&circuit->wires, struct gate_wire);
}

static size_t gate_of_node(const struct circuit *circuit, int32_t number)
{
	const struct node_stand *node = stands_node(circuit->stands, number);
	return node ? (size_t)(node - circuit->stands->nodes) : circuit->open;
}

/* Many threads share one, so that a collective of p members takes p wires and not p squared. */
static size_t gate_of_set(struct circuit *circuit, const struct node_set *set, bool all)
{
	size_t *gate = &circuit->of_sets[2 * set->number + all];
	if (*gate)
		return *gate;
	*gate = add_gate(circuit, all ? (int64_t)BUFFER_COUNT(&set->nodes, int32_t) : !set->partial);
	BUFFER_EACH (&set->nodes, int32_t, node)
		connect(circuit, gate_of_node(circuit, *node), *gate);
	return *gate;
}

static size_t gate_of_need(struct circuit *circuit, const struct stand *stand, const struct need *need)
{
	if (need->state < NEED_PEER || (circuit->proving && need_doubt(stand, need)))
		return circuit->open;
	if (need->members && !need->firm)
		return gate_of_set(circuit, need->members, false);
	return need->state == NEED_PEER ? gate_of_node(circuit, need->peer)
					: gate_of_set(circuit, need->nodes, need->state == NEED_ALL);
}

static size_t gate_of_thread(struct circuit *circuit, const struct stand *stand)
{
	if (stand_age(stand) < (stand->state == STAND_POLLING ? LONG_STILL : STILL))
		return circuit->open;
	bool all_done = true;
	NEEDS_EACH(stand, need)
	all_done &= need->state == NEED_DONE;
	size_t enough = add_gate(circuit, (int64_t)stand->needed), any = add_gate(circuit, !all_done);
	NEEDS_EACH(stand, need)
	{
		size_t gate = gate_of_need(circuit, stand, need);
		connect(circuit, need->firm ? gate : circuit->open, enough);
		if (need->state != NEED_DONE)
			connect(circuit, gate, any);
	}
	size_t both = add_gate(circuit, 2);
	connect(circuit, enough, both);
	connect(circuit, any, both);
	return both;
}

/* A stopped node may have been caught as its call began or ended, with its line half written. */
static void wire_node(struct circuit *circuit, const struct job_ledger *ledger, size_t index)
{
	const struct node_stand *node = &circuit->stands->nodes[index];
	bool has_left = node_has_left(node);
	if (node->fate == FATE_STOPPED || (!has_left && !node_waits(node)) ||
	    (circuit->proving && own_doubt(circuit->stands, ledger, node)))
		connect(circuit, circuit->open, index);
	THREADS_EACH(node, stand)
	if (stand->needs.length && !has_left)
		connect(circuit, gate_of_thread(circuit, stand), index);
}

static void propagate(struct circuit *circuit)
{
	struct gate *gates = BUFFER_ITEMS(&circuit->gates, struct gate);
	const struct gate_wire *wires = BUFFER_ITEMS(&circuit->wires, struct gate_wire);
	size_t count = BUFFER_COUNT(&circuit->gates, struct gate), *opened = allocate(count, sizeof *opened), left = 0;
	for (size_t i = 0; i < count; i++)
		if (!gates[i].missing)
			opened[left++] = i;
	while (left)
		for (size_t wire = gates[opened[--left]].wire; wire; wire = wires[wire - 1].next)
			if (!--gates[wires[wire - 1].to].missing)
				opened[left++] = wires[wire - 1].to;
	free(opened);
}

void deadlock_find(const struct stands *stands, const struct job_ledger *ledger, bool proving, bool *held)
{
	size_t count = stands->trace->node_count, sets = BUFFER_COUNT(&ledger->sets, struct node_set *);
	struct circuit circuit = {stands, .of_sets = allocate(2 * sets + 1, sizeof(size_t)), .proving = proving};
	for (size_t i = 0; i < count; i++)
		add_gate(&circuit, 1);
	circuit.open = add_gate(&circuit, 0);
	for (size_t i = 0; i < count; i++)
		wire_node(&circuit, ledger, i);
	propagate(&circuit);
	for (size_t i = 0; i < count; i++)
		held[i] = BUFFER_ITEMS(&circuit.gates, struct gate)[i].missing > 0;
	buffer_free(&circuit.gates);
	buffer_free(&circuit.wires);
	free(circuit.of_sets);
}
