/* only/LIST/ */
#include <ctype.h>
#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/wildcards.h"
#include "filters/views/by_node.h"
#include "filters/views/views.h"
#include "monitor/trace/scan.h"

const char only_usage[] = "only/LIST/ holds the whole tree again, for some of the nodes. They keep their numbers.\n"
			  "LIST is numbers and ranges, joined by commas. A range may be open at its end.\n\n"
			  "  cat only/0-3,8/profile\n"
			  "  cat only/1-/time/2-3/tally/nodes\n";

struct range {
	long first, last;
};

struct node_choice {
	struct trace *trace;
	struct buffer ranges;
};

static bool take_number(const char **at, long *number)
{
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtol(*at, (char **)at, 10);
	return true;
}

static int parse_list(const char *at, struct buffer *ranges)
{
	do {
		struct range *range = BUFFER_PUSH(ranges, struct range);
		bool numbered = take_number(&at, &range->first);
		range->last = *at == '-' ? NODES_MAX - 1 : range->first;
		if (*at == '-') {
			at++;
			take_number(&at, &range->last);
		}
		if (!numbered || (*at && *at != ','))
			return fault("a list of nodes is numbers and ranges joined by commas, such as 0-3,8");
		if (range->first >= NODES_MAX || range->last >= NODES_MAX)
			return fault("a node's number is less than %d", NODES_MAX);
		if (range->first > range->last)
			return fault("the range %ld-%ld runs backwards", range->first, range->last);
	} while (*at++);
	return 0;
}

static bool is_listed(const struct buffer *ranges, const struct node *node)
{
	BUFFER_EACH (ranges, struct range, range)
		if (range->first <= node->number && node->number <= range->last)
			return true;
	return false;
}

int only_check(struct trace *trace, const char *argument)
{
	struct buffer ranges = {0};
	int result = parse_list(argument, &ranges);
	/* A node that a window lacks may well be part of the run. */
	bool found = trace_fact(trace, "window");
	for (size_t i = 0; i < trace->node_count && !found; i++)
		found = is_listed(&ranges, &trace->nodes[i]);
	buffer_free(&ranges);
	return result < 0 || found ? result : fault("none of these nodes has events here");
}

static int copy_node(const struct node *node, struct writer *writer, void *context)
{
	const struct node_choice *choice = context;
	struct trace *trace = choice->trace;
	if (!is_listed(&choice->ranges, node))
		return 0;
	struct event cut = event_definition("cut", node->number, node->tracks->thread, node->start);
	int result = writer_add(writer, &cut);
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .by_thread = true, .quiet = true});
	for (const struct event *event; result == 0 && (event = scan_next(scan));) {
		struct event line = *event;
		if (!event_defines_cut(event))
			result = wildcards_fill_in(trace, &line) < 0 ? -1 : writer_add(writer, &line);
	}
	return scan_close(scan) | result;
}

int only_view(struct trace *trace, const char *argument, struct writer *writer)
{
	struct node_choice choice = {.trace = trace};
	int result = parse_list(argument, &choice.ranges) < 0 ? -1 : writer_inherit(writer, trace);
	const char *outer = trace_fact(trace, "only");
	writer_fact(writer, "only", "%s%s%s", argument, outer ? " within " : "", outer ?: "");
	result = result < 0 ? -1 : write_by_node(trace, writer, copy_node, &choice);
	buffer_free(&choice.ranges);
	return result;
}
