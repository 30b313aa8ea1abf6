#include "filters/now/verdict.h"

#include <stdlib.h>

#include "filters/model/memo.h"

static size_t place_of(const struct job_verdict *verdict, const struct node_stand *node)
{
	return (size_t)(node - verdict->stands.nodes);
}

#define NODES_EACH(verdict, node) \
	for (const struct node_stand *node = (verdict)->stands.nodes; \
	     node < (verdict)->stands.nodes + (verdict)->stands.trace->node_count; node++)

/* For how long all its waiting threads have waited. 0 if it does not wait. */
static int64_t waiting_time(const struct node_stand *node)
{
	int64_t time = node_waits(node) ? TIME_MAX : 0;
	THREADS_EACH(node, stand)
	time = stand->needs.length ? LESSER(time, stand_age(stand)) : time;
	return time;
}

static int weight_of(const struct need *need)
{
	return 1 + 4 * !need->doubt + 2 * (need->state != NEED_ANY) + need->firm;
}

/* Its best link to one of the marked nodes. A wildcard leads back to itself only if there is no other. It passes over
 * the sets that are `barren`, if any, and adds those that it has gone through before it finds a link. */
static struct wait_link link_to(const struct job_verdict *verdict, const struct node_stand *node, const bool *marked,
				bool *barren)
{
	struct wait_link link = {0};
	THREADS_EACH(node, stand)
	NEEDS_EACH(stand, need)
	{
		const int32_t *numbers;
		bool *is_barren = barren && need->state > NEED_PEER ? &barren[need->nodes->number] : &(bool){false};
		size_t count = *is_barren ? 0 : need_nodes(need, &numbers);
		for (size_t i = 0; i < count; i++) {
			if (link.need && link.node != node && weight_of(link.need) >= weight_of(need))
				break;
			const struct node_stand *other = stands_node(&verdict->stands, numbers[i]);
			if (other && marked[place_of(verdict, other)])
				link = (struct wait_link){stand, need, other};
		}
		*is_barren |= !link.node;
	}
	return link;
}

static bool is_mismatch(const struct buffer *cycle)
{
	const struct wait_link *first = BUFFER_ITEMS(cycle, struct wait_link);
	BUFFER_EACH (cycle, struct wait_link, link)
		if (!need_is_collective(link->need) || link->need->members != first->need->members)
			return false;
	return true;
}

/* Follows the waiting from a held node until it comes round, or to a node that has left. Keeps the cycle, or the last
 * link. False if it leads nowhere. */
static bool follow_links(struct job_verdict *verdict, const struct node_stand *node, const bool *held)
{
	size_t *met = allocate(verdict->stands.trace->node_count, sizeof *met), count = 0;
	while (node && !node_has_left(node) && !met[place_of(verdict, node)]) {
		met[place_of(verdict, node)] = ++count;
		node = (*BUFFER_PUSH(&verdict->links, struct wait_link) = link_to(verdict, node, held, NULL)).node;
	}
	size_t lead = !node ? count : node_has_left(node) ? count - 1 : met[place_of(verdict, node)] - 1;
	struct wait_link *links = BUFFER_ITEMS(&verdict->links, struct wait_link);
	verdict->links.length = (count - lead) * sizeof *links;
	memmove(links, links + lead, verdict->links.length);
	free(met);
	verdict->culprit = node;
	return node;
}

static void describe_deadlock(struct job_verdict *verdict, const bool *held, bool proven)
{
	verdict->kind = node_has_left(verdict->culprit) ? VERDICT_DESERTED
			: is_mismatch(&verdict->links)	? VERDICT_MISMATCH
							: VERDICT_CYCLE;
	verdict->age = TIME_MAX;
	enum doubt own = DOUBT_NONE, any = DOUBT_EARLY;
	BUFFER_EACH (&verdict->links, struct wait_link, link) {
		verdict->culprits[place_of(verdict, link->node)] = true;
		verdict->age = LESSER(verdict->age, stand_age(link->stand));
		own = GREATER(own, node_doubt(&verdict->stands, &verdict->ledger, link->stand->node));
	}
	NODES_EACH (verdict, node) {
		size_t place = place_of(verdict, node);
		verdict->victims[place] = held[place] && !verdict->culprits[place] && node_waits(node);
		if (held[place] && !proven)
			any = GREATER(any, node_doubt(&verdict->stands, &verdict->ledger, node));
	}
	verdict->doubt = proven ? DOUBT_NONE : own ?: any;
}

/* The calls that a window's end has cut may well have returned since. */
static bool find_deadlock(struct job_verdict *verdict, bool proving)
{
	if (trace_fact(verdict->stands.trace, "window"))
		return false;
	bool *held = allocate(verdict->stands.trace->node_count + 1, sizeof *held);
	deadlock_find(&verdict->stands, &verdict->ledger, proving, held);
	const struct node_stand *first = NULL;
	NODES_EACH (verdict, node)
		first = !first && held[place_of(verdict, node)] && !node_has_left(node) ? node : first;
	bool found = first && follow_links(verdict, first, held);
	if (found)
		describe_deadlock(verdict, held, proving);
	free(held);
	return found;
}

/* Names the culprit that has been silent longest, the victims, and one that waits for it. False if there is none. */
static bool blame(struct job_verdict *verdict, enum verdict_kind kind)
{
	NODES_EACH (verdict, node)
		if (verdict->culprits[place_of(verdict, node)] &&
		    (!verdict->culprit || node_silence(node) > node_silence(verdict->culprit)))
			verdict->culprit = node;
	if (!verdict->culprit)
		return false;
	verdict->kind = kind;
	verdict->age = node_silence(verdict->culprit);
	struct wait_link link = {0}, any = {0};
	bool *barren = allocate(BUFFER_COUNT(&verdict->ledger.sets, struct node_set *) + 1, sizeof *barren);
	NODES_EACH (verdict, node) {
		size_t place = place_of(verdict, node);
		if (!(verdict->victims[place] &= !verdict->culprits[place]) || link.node)
			continue;
		link = link_to(verdict, node, verdict->culprits, barren);
		any.stand = any.stand ?: node_spokesman(node);
	}
	free(barren);
	if (any.stand)
		*BUFFER_PUSH(&verdict->links, struct wait_link) = link.node ? link : any;
	return true;
}

static bool find_stopped(struct job_verdict *verdict)
{
	NODES_EACH (verdict, node)
		verdict->culprits[place_of(verdict, node)] = node->fate == FATE_STOPPED;
	return blame(verdict, VERDICT_STOPPED);
}

/* Each set is gone through once. False if the need may be for a node that the trace lacks. */
static bool mark_silent(struct job_verdict *verdict, const struct need *need, bool *sets_done)
{
	const int32_t *numbers;
	size_t count = need_nodes(need, &numbers);
	bool of_set = need->state > NEED_PEER;
	for (size_t i = 0; i < count && !(of_set && sets_done[need->nodes->number]); i++) {
		const struct node_stand *node = stands_node(&verdict->stands, numbers[i]);
		if (node && !node_waits(node) && !node_has_left(node) && node_silence(node) >= STILL &&
		    node->threads->state != STAND_PAUSED)
			verdict->culprits[place_of(verdict, node)] = true;
	}
	if (of_set)
		sets_done[need->nodes->number] = true;
	return of_set ? !need->nodes->partial : !count || stands_node(&verdict->stands, *numbers);
}

static bool find_holdup(struct job_verdict *verdict)
{
	bool *sets_done = allocate(BUFFER_COUNT(&verdict->ledger.sets, struct node_set *) + 1, sizeof *sets_done);
	struct wait_link hidden = {0};
	STANDS_EACH(&verdict->stands, stand)
	NEEDS_EACH(stand, need)
	if (verdict->victims[place_of(verdict, stand->node)] && !mark_silent(verdict, need, sets_done) && !hidden.stand)
		hidden = (struct wait_link){stand, need, NULL};
	free(sets_done);
	if (blame(verdict, VERDICT_HOLDUP) || !hidden.stand)
		return verdict->culprit;
	verdict->kind = VERDICT_HIDDEN;
	verdict->age = stand_age(hidden.stand);
	*BUFFER_PUSH(&verdict->links, struct wait_link) = hidden;
	return true;
}

static void find_pace(struct job_verdict *verdict)
{
	bool lives = false, all_wait = true;
	verdict->age = TIME_MAX;
	NODES_EACH (verdict, node) {
		if (node->fate == FATE_FINISHED || node->fate == FATE_DIED)
			continue;
		lives = true;
		all_wait &= verdict->victims[place_of(verdict, node)];
		verdict->age = LESSER(verdict->age, node->threads->state == STAND_PAUSED ? 0 : node_silence(node));
	}
	verdict->age = lives ? verdict->age : 0;
	verdict->kind = !lives		       ? VERDICT_ENDED
			: verdict->age < STILL ? VERDICT_MOVING
			: all_wait	       ? VERDICT_STANDSTILL
					       : VERDICT_SILENT;
}

/* A stopped node is the better explanation than a deadlock that is in doubt. */
static void judge(struct job_verdict *verdict)
{
	if (find_deadlock(verdict, true))
		return;
	NODES_EACH (verdict, node)
		verdict->victims[place_of(verdict, node)] = waiting_time(node) >= STILL;
	if (!find_stopped(verdict) && !find_deadlock(verdict, false) && !find_holdup(verdict))
		find_pace(verdict);
}

static int telling(const struct stand *stand)
{
	if (stand->state == STAND_ENDED || stand->state == STAND_UNSEEN)
		return stand->state == STAND_UNSEEN && stand->heard != NONE ? 3 : 0;
	return stand->needs.length ? 5 : !stand_rests(stand) ? 4 : stand->heard != NONE ? 2 : 1;
}

const struct stand *node_spokesman(const struct node_stand *node)
{
	const struct stand *best = node->threads;
	bool waits = node_waits(node);
	THREADS_EACH(node, stand)
	if ((waits || !stand->needs.length) && (telling(stand) > telling(best) || (!waits && best->needs.length)))
		best = stand;
	return best;
}

static void release(void *memory)
{
	struct job_verdict *verdict = memory;
	ledger_close(&verdict->ledger);
	stands_close(&verdict->stands);
	buffer_free(&verdict->links);
	free(verdict->culprits);
	free(verdict->victims);
	free(verdict);
}

static void *make(struct trace *trace)
{
	struct job_verdict *verdict = allocate(1, sizeof *verdict);
	int result = stands_open(&verdict->stands, trace);
	verdict->ledger = ledger_open(&verdict->stands);
	verdict->culprits = allocate(trace->node_count + 1, sizeof(bool));
	verdict->victims = allocate(trace->node_count + 1, sizeof(bool));
	if (result < 0 || needs_find(&verdict->stands, &verdict->ledger) < 0) {
		release(verdict);
		return NULL;
	}
	judge(verdict);
	return verdict;
}

REMEMBERED(const struct job_verdict, verdict_of, make, release)
