/* A verdict in words. */
#include <inttypes.h>

#include "filters/model/wording.h"
#include "filters/now/phrases.h"
#include "filters/now/verdict.h"

enum { LINKS_SHOWN = 6 };

static const char *const doubts[DOUBTS] = {
	[DOUBT_EARLY] = "the library may only be slow",
	[DOUBT_TRANSFER] = "a large collective may still be under way",
	[DOUBT_HOOKS] = "the program's own code may run inside a call, or after it",
	[DOUBT_THREADS] = "threads that are not recorded may still send",
	[DOUBT_PVM] = "any PVM task may still send, or join a group",
	[DOUBT_POLLS] = "a node that polls may give up",
	[DOUBT_TRACE] = "the trace lacks some events",
};

static __attribute__((format_arg(2))) const char *said(const struct job_verdict *verdict, const char *text)
{
	return worded(verdict->stands.trace, text);
}

static size_t count_marked(const struct job_verdict *verdict, const bool *marked)
{
	size_t count = 0;
	for (size_t i = 0; i < verdict->stands.trace->node_count; i++)
		count += marked[i];
	return count;
}

static void put_host(const struct job_verdict *verdict, struct sink *sink, const struct node_stand *node)
{
	bool several = false;
	for (size_t i = 0; i < verdict->stands.trace->node_count; i++)
		several |= verdict->stands.nodes[i].host != node->host;
	if (!several || !node->host)
		return;
	sink_text(sink, " on ");
	put_name(sink, node->host);
}

/* "node 1 waits for node 2 (tag 7) in MPI_Recv at ring.c:9" */
static void put_link(const struct job_verdict *verdict, struct sink *sink, const char *noun,
		     const struct wait_link *link)
{
	const struct need *need = link->need;
	sink_print(sink, "%s %d waits", said(verdict, noun), link->stand->track->node);
	if (need && need->state == NEED_ANY)
		sink_text(sink, said(verdict, " for any node"));
	else if (need && (link->node || need->state == NEED_PEER))
		sink_print(sink, said(verdict, " for node %d"), link->node ? link->node->of->number : need->peer);
	if (need && need->line.kind == KIND_SEND)
		sink_text(sink, " to receive");
	if (need && need->line.tag != NO_TAG)
		sink_print(sink, " (tag %" PRId64 ")", need->line.tag);
	sink_text(sink, " in ");
	put_call(sink, link->stand);
}

/* A message that has come with another tag is the likely fault. */
static void tell_near_miss(const struct job_verdict *verdict, struct sink *sink)
{
	BUFFER_EACH (&verdict->links, struct wait_link, link) {
		struct channel any_tag = channel_of(&link->need->line, false);
		any_tag.tag = NO_TAG;
		const struct channel *sent =
			link->need->line.kind == KIND_POST ? ledger_offer(&verdict->ledger, &any_tag) : NULL;
		if (sent && sent->tag != link->need->line.tag) {
			sink_print(sink, said(verdict, " Node %d has sent node %d a message"), sent->from, sent->to);
			sink_print(sink, " with tag %" PRId64 ", which it has not received.", sent->tag);
			return;
		}
	}
}

static void tell_cycle(const struct job_verdict *verdict, struct sink *sink)
{
	const struct wait_link *links = BUFFER_ITEMS(&verdict->links, struct wait_link);
	size_t count = BUFFER_COUNT(&verdict->links, struct wait_link);
	for (size_t i = 0; i < LESSER(count, LINKS_SHOWN); i++)
		put_link(verdict, sink, i ? "; node" : "node", &links[i]);
	if (count > LINKS_SHOWN)
		sink_print(sink, said(verdict, "; and so on, %s nodes in all"), human_count((int64_t)count).text);
}

static void tell_mismatch(const struct job_verdict *verdict, struct sink *sink)
{
	const struct wait_link *links = BUFFER_ITEMS(&verdict->links, struct wait_link);
	size_t count = BUFFER_COUNT(&verdict->links, struct wait_link);
	const struct event *first = &links->need->line, *last = &links[count - 1].need->line;
	char room[IDENT_ROOM];
	sink_text(sink, "the collectives on ");
	put_name(sink, word_of(first->comm ? ident_text(first->comm, room) : "world"));
	sink_text(sink, " do not match");
	for (size_t i = 0; i < LESSER(count, LINKS_SHOWN); i++) {
		const struct event *line = &links[i].need->line;
		sink_print(sink, i ? said(verdict, "; node %d is in ") : said(verdict, ". Node %d is in "), line->node);
		put_call(sink, links[i].stand);
		if (line->name != links[i].stand->call.name) {
			sink_text(sink, ", for ");
			put_name(sink, line->name);
		}
		if (first->name == last->name && first->peer != last->peer)
			sink_print(sink, " with root %d", line->peer);
		else if (first->name == last->name && first->bytes != last->bytes)
			sink_print(sink, " with %s", human_bytes((double)line->bytes).text);
	}
}

static void tell_desertion(const struct job_verdict *verdict, struct sink *sink)
{
	const struct node_stand *node = verdict->culprit;
	put_link(verdict, sink, "node", BUFFER_ITEMS(&verdict->links, struct wait_link));
	sink_print(sink, said(verdict, ", but node %d %s"), node->of->number,
		   node->fate == FATE_DIED	 ? "has died"
		   : node->fate == FATE_FINISHED ? "has finished"
						 : "is in ");
	if (node->fate != FATE_DIED && node->fate != FATE_FINISHED)
		put_call(sink, node_spokesman(node));
}

static void tell_deadlock(const struct job_verdict *verdict, struct sink *sink)
{
	sink_text(sink, verdict->doubt ? "This may be a deadlock: " : "Deadlock: ");
	(verdict->kind == VERDICT_CYCLE	     ? tell_cycle
	 : verdict->kind == VERDICT_MISMATCH ? tell_mismatch
					     : tell_desertion)(verdict, sink);
	sink_print(sink, ". That has lasted %s", human_age(verdict->age).text);
	size_t victims = count_marked(verdict, verdict->victims);
	if (victims > (verdict->kind == VERDICT_DESERTED))
		put_nodes(sink, ", and holds up node", verdict->stands.trace, verdict->victims);
	sink_text(sink, ".");
	tell_near_miss(verdict, sink);
	if (verdict->doubt)
		sink_print(sink, " It is not certain, since %s.", said(verdict, doubts[verdict->doubt]));
}

static void tell_victims(const struct job_verdict *verdict, struct sink *sink)
{
	size_t count = count_marked(verdict, verdict->victims);
	if (count > 1) {
		put_nodes(sink, " Node", verdict->stands.trace, verdict->victims);
		sink_text(sink, " wait;");
	}
	if (count) {
		put_link(verdict, sink, count > 1 ? " node" : " Node", BUFFER_ITEMS(&verdict->links, struct wait_link));
		sink_text(sink, ".");
	}
}

static void tell_culprits(const struct job_verdict *verdict, struct sink *sink)
{
	const struct stand *stand = node_spokesman(verdict->culprit);
	size_t count = put_nodes(sink, "Node", verdict->stands.trace, verdict->culprits);
	if (count == 1)
		put_host(verdict, sink, verdict->culprit);
	if (verdict->kind == VERDICT_STOPPED)
		sink_print(sink, " %s stopped, by a signal or a debugger.", count > 1 ? "are" : "is");
	else
		sink_print(sink, " %s not communicated for %s%s.", count > 1 ? "have" : "has",
			   count > 1 ? "up to " : "", human_age(verdict->age).text);
	if (count > 1)
		sink_print(sink, said(verdict, " Node %d"), verdict->culprit->of->number);
	sink_print(sink, "%s %s ", count > 1 ? "" : " It", stand->state == STAND_UNSEEN ? "was" : "is");
	put_doing(sink, stand);
	sink_text(sink, ".");
	tell_victims(verdict, sink);
}

static void tell_hidden(const struct job_verdict *verdict, struct sink *sink)
{
	const struct wait_link *link = BUFFER_ITEMS(&verdict->links, struct wait_link);
	put_link(verdict, sink, "Node", link);
	sink_print(sink, ", and has for %s. %s cannot be seen.", human_age(verdict->age).text,
		   link->need->state == NEED_PEER ? said(verdict, "That node")
						  : said(verdict, "Some nodes that it may need"));
}

void verdict_tell(const struct job_verdict *verdict, struct sink *sink)
{
	struct phrase age = human_age(verdict->age);
	if (verdict_is_deadlock(verdict))
		tell_deadlock(verdict, sink);
	else if (verdict->culprit)
		tell_culprits(verdict, sink);
	else if (verdict->kind == VERDICT_HIDDEN)
		tell_hidden(verdict, sink);
	else if (verdict->kind == VERDICT_STANDSTILL && trace_fact(verdict->stands.trace, "window"))
		sink_print(sink,
			   said(verdict,
				"Every node has waited for %s or more. Only the whole trace can show a deadlock."),
			   age.text);
	else if (verdict->kind == VERDICT_STANDSTILL)
		sink_print(
			sink,
			said(verdict,
			     "Every node has waited for %s or more, but no deadlock shows: a transfer may be under way."),
			age.text);
	else if (verdict->kind == VERDICT_SILENT)
		sink_print(sink, said(verdict, "No node has communicated for %s."), age.text);
	else if (verdict->kind == VERDICT_MOVING)
		sink_print(sink, said(verdict, "The job is moving: a node communicated %s ago."), age.text);
}
