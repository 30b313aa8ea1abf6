#include "filters/model/wording.h"

#include <string.h>

#include "filters/model/cut.h"
#include "filters/model/memo.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

static struct scan *scan_definitions(struct trace *trace, const struct node *node)
{
	struct selection definitions = {.node = node, .kinds = KIND_BIT(KIND_DEF), .by_thread = true, .quiet = true};
	return scan_open(trace, definitions);
}

/* NULL with a fault. */
static const char *own_noun(struct trace *trace, const struct node *node)
{
	struct scan *scan = scan_definitions(trace, node);
	const struct event *event = scan_next(scan);
	while (event && !event_defines(event, "node"))
		event = scan_next(scan);
	const char *noun = NOUN_NODE;
	if (event && attrs_number(event, ATTR_RANK, NONE) == node->number)
		noun = NOUN_RANK;
	else if (event && attrs_has(event, ATTR_TID) && !attrs_has(event, ATTR_RANK))
		noun = NOUN_TASK;
	return scan_close(scan) < 0 ? NULL : noun;
}

/* A sentence may name a peer that the trace lacks, and behind an inter-communicator that may be of another world.
 * -1 with a fault. */
static int may_name_strangers(struct trace *trace)
{
	if (trace->kinds & KIND_BIT(KIND_SPAWN))
		return true;
	if (!trace_fact(trace, "only") && !trace_fact(trace, "window") && !trace_fact(trace, "warnings"))
		return false;
	struct scan *scan = scan_definitions(trace, NULL);
	bool found = false;
	for (const struct event *event; !found && (event = scan_next(scan));)
		found = event_defines(event, "comm") && attrs_has(event, ATTR_REMOTE);
	return scan_close(scan) < 0 ? -1 : found;
}

/* The first world keeps its ranks and all else follows it, so the first node and the last speak for those between. */
static void *find_noun(struct trace *trace)
{
	if (!trace->node_count)
		return NOUN_NODE;
	const char *first = own_noun(trace, trace->nodes);
	const char *last = first ? own_noun(trace, &trace->nodes[trace->node_count - 1]) : NULL;
	if (!last)
		return NULL;
	int strangers = strcmp(last, NOUN_RANK) == 0 ? may_name_strangers(trace) : false;
	if (strangers < 0)
		return NULL;
	return (void *)(strangers || strcmp(first, last) != 0 ? NOUN_NODE : last);
}

const char *node_noun(const struct trace *trace)
{
	static const struct memo memo = {find_noun, NULL};
	return memo_get((struct trace *)trace, &memo) ?: NOUN_NODE;
}

const char *worded(const struct trace *trace, const char *text)
{
	return with_noun(node_noun(trace), text);
}
