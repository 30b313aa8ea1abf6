/* The facts about a run that did not finish: who was waiting for whom, and where those chains end. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"
#include "filters/model/calls.h"
#include "filters/model/comms.h"
#include "filters/now/phrases.h"
#include "filters/now/verdict.h"
#include "filters/tables/pending.h"
#include "filters/text/numeral.h"
#include "monitor/trace/event/attrs.h"

enum { STANDS_SHOWN = 6 };

struct stop {
	struct trace *trace;
	struct node_survey *nodes; /* a copy of the survey's, in which a wait has the peer of its request */
	struct comms *comms;
	const struct job_verdict *verdict;
	struct map absentees;
	int64_t *awaits; /* by node: the index of one that it waits for, or NONE */
	bool *died;
	bool *marked; /* the culprits */
};

/* The member that a collective call lacks. */
struct absentee {
	struct {
		const struct word *name;
		const struct ident *comm;
	} key;
	int64_t index;
};

static bool aborts(const struct node_survey *node)
{
	return node->stopped && call_type(node->last_call.name).operation == OP_ABORT;
}

static bool is_waiting(const struct node_survey *node)
{
	struct call_type type = call_type(node->last_call.name);
	return node->in_call && !aborts(node) && type.class != CALL_OTHER && type.class != CALL_PACK &&
	       type.class != CALL_IO && !call_is_aside(type);
}

static bool is_dead(const struct node_survey *node)
{
	return node->stopped && !node->finalized && !is_waiting(node);
}

/* How well a node explains that others wait for it. One that only waits to finalize is itself a victim. */
static int guilt(const struct node_survey *node)
{
	return is_dead(node) ? 3 : is_waiting(node) && call_type(node->last_call.name).class != CALL_FINALIZE ? 2 : 1;
}

static int64_t absentee_of(struct stop *stop, const struct event *call)
{
	struct absentee blank = {.key = {call->name, call->comm}}, *known = map_find(&stop->absentees, &blank);
	if (known)
		return known->index;
	struct comm room;
	const struct comm *comm = comms_find(stop->comms, call->comm, &room);
	int64_t found = NONE;
	for (size_t i = 0; i < (comm ? comm->member_count : stop->trace->node_count); i++) {
		int64_t index = comm ? node_index(stop->trace, comm_member_at(stop->comms, comm, i).node) : (int64_t)i;
		const struct node_survey *member = &stop->nodes[index];
		if (member->in_call && member->last_call.name == call->name && member->last_call.comm == call->comm)
			continue;
		if (found == NONE || guilt(member) > guilt(&stop->nodes[found]))
			found = index;
	}
	return ((struct absentee *)map_get(&stop->absentees, &blank))->index = found;
}

/* A node that polls waits too. Of several open requests, the one that explains most stands for all. */
static int take_pending(const struct pending *pending, void *context)
{
	struct stop *stop = context;
	struct node_survey *node = &stop->nodes[node_index(stop->trace, pending->node)];
	int64_t peer = node_index(stop->trace, pending->peer), known = node_index(stop->trace, node->last_call.peer);
	if (pending->state == PENDING_OUTSIDE || pending->state == PENDING_DIED ||
	    pending->name != node->last_call.name)
		return 0;
	node->in_call = true;
	node->last_call.time = LESSER(node->last_call.time, pending->since);
	if (peer == NONE || (pending->awaits != KIND_SEND && pending->awaits != KIND_RECV))
		return 0;
	if (known == NONE || guilt(&stop->nodes[peer]) > guilt(&stop->nodes[known])) {
		node->last_call.peer = pending->peer;
		node->last_call.tag = pending->tag;
	}
	return 0;
}

/* Whether it waits only for messages whose other ends have been begun. Then no node holds it up. */
static bool is_served(const struct stop *stop, size_t index)
{
	const struct stand *stand = node_spokesman(&stop->verdict->stands.nodes[index]);
	NEEDS_EACH(stand, need)
	if (need->state > NEED_MET || (need->line.kind != KIND_SEND && need->line.kind != KIND_POST))
		return false;
	return stand->needs.length && is_waiting(&stop->nodes[index]);
}

static void link_nodes(struct stop *stop)
{
	for (size_t i = 0; i < stop->trace->node_count; i++) {
		const struct event *call = &stop->nodes[i].last_call;
		struct call_type type = call_type(call->name);
		if (!is_waiting(&stop->nodes[i]) || is_served(stop, i))
			stop->awaits[i] = NONE;
		else if (type.shape != SHAPE_NONE || type.class == CALL_FINALIZE)
			stop->awaits[i] = absentee_of(stop, call);
		else
			stop->awaits[i] = node_index(stop->trace, call->peer);
	}
}

/* Marks the first cycle, and gives its lowest member. NONE if there is no cycle. */
static int64_t mark_cycle(struct stop *stop)
{
	size_t count = stop->trace->node_count, *met_from = allocate(count, sizeof *met_from);
	int64_t lowest = NONE;
	for (size_t start = 0; start < count && lowest == NONE; start++) {
		int64_t at = start;
		for (; at != NONE && !met_from[at]; at = stop->awaits[at])
			met_from[at] = start + 1;
		if (at == NONE || met_from[at] != start + 1)
			continue;
		for (lowest = at; !stop->marked[at]; at = stop->awaits[at]) {
			stop->marked[at] = true;
			lowest = LESSER(lowest, at);
		}
	}
	free(met_from);
	return lowest;
}

static bool is_gone(const struct node_survey *node)
{
	return !node->stopped || node->finalized;
}

/* Marks the nodes of some sort, or only those of them that another node waits for. Gives the first, or NONE. */
static int64_t mark_all(struct stop *stop, bool (*is_such)(const struct node_survey *), bool awaited)
{
	int64_t first = NONE;
	for (size_t i = 0; i < stop->trace->node_count; i++) {
		int64_t index = awaited ? stop->awaits[i] : (int64_t)i;
		if (index == NONE || !is_such(&stop->nodes[index]))
			continue;
		stop->marked[index] = true;
		first = first == NONE ? index : LESSER(first, index);
	}
	return first;
}

static int64_t mark_died(struct stop *stop)
{
	int64_t first = NONE;
	for (int64_t i = (int64_t)stop->trace->node_count; i-- > 0;) {
		const struct node_survey *node = &stop->nodes[i];
		if (stop->died[i] && !node->exited && !node->dismissed && !node->finalized) {
			stop->marked[i] = true;
			first = i;
		}
	}
	return first;
}

static int64_t mark_served(struct stop *stop)
{
	int64_t first = NONE;
	for (size_t i = stop->trace->node_count; i-- > 0;)
		first = (stop->marked[i] = is_served(stop, i)) ? (int64_t)i : first;
	return first;
}

static bool is_dismissed(const struct node_survey *node)
{
	return node->dismissed;
}

static bool has_exited(const struct node_survey *node)
{
	return node->exited;
}

static bool is_finalizing(const struct node_survey *node)
{
	return node->in_call && call_type(node->last_call.name).class == CALL_FINALIZE;
}

/* Then none has anything left to do for another. */
static bool all_came_to_finalize(const struct stop *stop)
{
	size_t finalized = 0, finalizing = 0;
	for (size_t i = 0; i < stop->trace->node_count; i++) {
		finalized += stop->nodes[i].finalized && !is_waiting(&stop->nodes[i]);
		finalizing += is_finalizing(&stop->nodes[i]);
	}
	return finalized && finalizing && finalized + finalizing == stop->trace->node_count;
}

static bool all_stopped_are(const struct stop *stop, bool (*is_such)(const struct node_survey *))
{
	for (size_t i = 0; i < stop->trace->node_count; i++)
		if (stop->nodes[i].stopped && !is_such(&stop->nodes[i]))
			return false;
	return true;
}

/* Gives the kind of stop, and the first culprit or NONE. */
static const char *mark_culprits(struct stop *stop, int64_t *first)
{
	*first = NONE;
	if (trace_fact(stop->trace, "left-out"))
		return "unrecorded";
	if (all_stopped_are(stop, has_exited))
		return "exit";
	if (all_came_to_finalize(stop)) {
		*first = mark_all(stop, is_finalizing, false);
		return "finalizing";
	}
	if ((*first = mark_all(stop, aborts, false)) != NONE)
		return "abort";
	if ((*first = mark_cycle(stop)) != NONE)
		return "cycle";
	if (all_stopped_are(stop, is_dismissed)) {
		*first = mark_all(stop, is_dismissed, false);
		return "dismissal";
	}
	if ((*first = mark_died(stop)) != NONE)
		return "crash";
	if ((*first = mark_all(stop, is_dead, true)) != NONE)
		return "death";
	if ((*first = mark_all(stop, is_gone, true)) != NONE)
		return "departure";
	if ((*first = mark_all(stop, is_dead, false)) != NONE)
		return "death";
	if ((*first = mark_served(stop)) != NONE)
		return "exchange";
	*first = mark_all(stop, is_waiting, false);
	return *first == NONE ? "unrecorded" : "starvation";
}

/* What samples or a sleep show of a node that is in no call of MPI or PVM. */
static void write_doing(const struct stop *stop, int64_t index, struct sink *sink)
{
	const struct stand *stand = node_spokesman(&stop->verdict->stands.nodes[index]);
	if (stand->state < STAND_SLEEPING || stand->state > STAND_BLOCKED || stand->after_call || !stand_frame(stand))
		return;
	struct sink text = {0};
	put_doing(&text, stand);
	fact_begin(sink, "doing");
	fact_integer(sink, "node", stand->track->node);
	fact_word(sink, "text", word_take(&text.held));
	fact_word(sink, "routine", stand_frame(stand)->routine);
	fact_end(sink);
}

static void write_stand(const struct stop *stop, const char *role, int64_t order, int64_t index, struct sink *sink)
{
	const struct node_survey *node = &stop->nodes[index];
	int64_t awaited = stop->awaits[index];
	fact_begin(sink, "stand");
	fact_symbol(sink, "role", role);
	fact_integer(sink, "order", order);
	fact_integer(sink, "node", stop->trace->nodes[index].number);
	fact_word(sink, "call", node->last_call.name);
	fact_word(sink, "site", node->last_call.site);
	bool inside = node->in_call || attrs_has(&node->last_call, ATTR_UNFINISHED);
	fact_symbol(sink, "inside", inside ? "yes" : "no");
	fact_symbol(sink, "exited", node->exited ? "yes" : "no");
	fact_symbol(sink, "collective", call_type(node->last_call.name).shape != SHAPE_NONE ? "yes" : "no");
	fact_seconds(sink, "since", inside ? node->last_call.time : event_end(&node->last_call));
	fact_integer(sink, "peer", awaited == NONE ? node->last_call.peer : stop->trace->nodes[awaited].number);
	fact_seconds(sink, "end", stop->trace->nodes[index].end);
	if (node->last_call.tag != NO_TAG)
		fact_integer(sink, "tag", node->last_call.tag);
	fact_end(sink);
	write_doing(stop, index, sink);
}

/* Culprits come in the order of their cycle, if they form one. One victim follows, the first to be held up. */
static void write_stands(const struct stop *stop, int64_t first, bool cycle, struct sink *sink)
{
	int64_t count = stop->trace->node_count, victim = NONE;
	for (int64_t order = 1, at = first; order <= STANDS_SHOWN && at < count && (order == 1 || at != first);
	     order++) {
		write_stand(stop, "culprit", order, at, sink);
		do
			at = cycle ? stop->awaits[at] : at + 1;
		while (at < count && !stop->marked[at]);
	}
	for (int64_t i = 0; i < count; i++)
		if (is_waiting(&stop->nodes[i]) && !stop->marked[i] &&
		    (victim == NONE || stop->nodes[i].last_call.time < stop->nodes[victim].last_call.time))
			victim = i;
	if (victim != NONE)
		write_stand(stop, "victim", 1, victim, sink);
}

/* It is later than the trace's end if nobody saw the nodes die. */
static int64_t end_of_job(const struct trace *trace)
{
	const char *fact = trace_fact(trace, "job-end");
	int64_t end = 0;
	if (fact)
		numeral_read(fact, strlen(fact), 9, &end);
	return GREATER(end, trace->end);
}

static void write_stop(struct stop *stop, const struct survey *survey, struct sink *sink)
{
	int64_t first, count = 0, since = stop->trace->end, closed = stop->trace->start;
	double time = 0;
	const char *kind = mark_culprits(stop, &first);
	if (first != NONE)
		write_stands(stop, first, strcmp(kind, "cycle") == 0, sink);
	fact_begin(sink, "stop");
	fact_symbol(sink, "kind", kind);
	fact_nodes(sink, "culprits", stop->trace, stop->marked);
	if (first != NONE && stop->nodes[first].dismissed) {
		fact_integer(sink, "ender", stop->nodes[first].dismissed->node);
		fact_word(sink, "call", stop->nodes[first].dismissed->name);
		fact_word(sink, "site", stop->nodes[first].dismissed->site);
	}
	for (size_t i = 0; i < stop->trace->node_count; i++) {
		bool waiting = is_waiting(&stop->nodes[i]);
		count += stop->marked[i];
		closed = stop->marked[i] ? GREATER(closed, stop->nodes[i].last_call.time) : closed;
		since = waiting ? LESSER(since, stop->nodes[i].last_call.time) : since;
		time += waiting ? stop->trace->nodes[i].end - stop->nodes[i].last_call.time : 0;
		stop->marked[i] = waiting && !stop->marked[i];
	}
	fact_integer(sink, "culprit-count", count);
	fact_nodes(sink, "victims", stop->trace, stop->marked);
	fact_seconds(sink, "time", time);
	fact_seconds(sink, "since", since);
	fact_seconds(sink, "closed", closed);
	fact_seconds(sink, "longest-wait", survey->longest_wait);
	fact_seconds(sink, "end", end_of_job(stop->trace));
	fact_end(sink);
}

int stop_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	bool stopped = false;
	for (size_t i = 0; i < trace->node_count; i++)
		stopped |= survey->nodes[i].stopped;
	const struct job_verdict *verdict = stopped ? verdict_of(trace) : NULL;
	if (!verdict)
		return stopped ? -1 : 0;
	if (verdict->stands.running)
		return present_fact(trace, survey, sink);
	struct stop stop = {trace, .comms = comms_of(trace), .verdict = verdict, .absentees = MAP_OF(struct absentee)};
	stop.nodes = allocate(trace->node_count, sizeof *stop.nodes);
	stop.awaits = allocate(trace->node_count, sizeof *stop.awaits);
	stop.marked = allocate(trace->node_count, sizeof *stop.marked);
	memcpy(stop.nodes, survey->nodes, trace->node_count * sizeof *stop.nodes);
	stop.died = nodes_that_died(trace);
	for (size_t i = 0; stop.died && i < trace->node_count; i++)
		stop.nodes[i].in_call &= !stop.died[i];
	int result = stop.comms && stop.died ? pending_each(trace, take_pending, &stop) : -1;
	result = result < 0 ? -1 : comms_status(stop.comms);
	if (result == 0) {
		link_nodes(&stop);
		write_stop(&stop, survey, sink);
	}
	map_free(&stop.absentees);
	free(stop.nodes);
	free(stop.awaits);
	free(stop.marked);
	free(stop.died);
	return result;
}
