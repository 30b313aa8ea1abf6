/* tally/buffers. A call's time is shared evenly among the transfers that it starts or completes. */
#include "filters/tables/inside.h"
#include "monitor/base/map.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

#define TRANSFER_KINDS \
	(KIND_BIT(KIND_SEND) | KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_COLL) | \
	 KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC))

struct variable {
	const struct word *key;
	int64_t sends, receives, others, bytes, time;
};

/* A thread's latest call. */
struct current {
	int64_t key, dur;
	struct buffer variables; /* of words, NULL for a transfer without one */
};

struct started {
	int64_t key;
	const struct word *variable;
};

struct tallying {
	struct map variables, calls, requests;
};

static void share_time(struct tallying *tallying, struct current *call)
{
	int64_t left = (int64_t)BUFFER_COUNT(&call->variables, const struct word *);
	BUFFER_EACH (&call->variables, const struct word *, name) {
		int64_t share = call->dur / left--;
		call->dur -= share;
		if (*name)
			((struct variable *)map_get(&tallying->variables, name))->time += share;
	}
	call->variables.length = 0;
}

/* The line that ends a request may not repeat its variable. */
static const struct word *variable_of(struct tallying *tallying, const struct event *event)
{
	const struct word *name = attrs_word(event, ATTR_BUF);
	int64_t request = attrs_number(event, ATTR_REQ, NONE);
	if (request != NONE && (event->kind == KIND_DONE || event->kind == KIND_RECV)) {
		struct started *started = map_find(&tallying->requests, &request);
		if (!started)
			return name;
		name = name ? name : started->variable;
		map_remove(&tallying->requests, started);
	} else if (request != NONE && name) {
		((struct started *)map_get(&tallying->requests, &request))->variable = name;
	}
	return name;
}

static void add(struct tallying *tallying, const struct event *event)
{
	struct current *call = map_get(&tallying->calls, &(int64_t){event->thread});
	if (event->kind == KIND_CALL) {
		share_time(tallying, call);
		call->dur = event->dur;
		return;
	}
	const struct word *name = variable_of(tallying, event);
	if (call->dur)
		*BUFFER_PUSH(&call->variables, const struct word *) = name;
	if (!name || event->kind == KIND_POST || event->kind == KIND_DONE)
		return;
	struct variable *variable = map_get(&tallying->variables, &name);
	++*(event->kind == KIND_SEND   ? &variable->sends
	    : event->kind == KIND_RECV ? &variable->receives
				       : &variable->others);
	variable->bytes = (int64_t)((uint64_t)variable->bytes + (uint64_t)GREATER(event->bytes, 0));
}

static int add_node(struct tallying *tallying, struct trace *trace, const struct node *node)
{
	struct scan *scan =
		scan_open(trace, (struct selection){.node = node, .kinds = KIND_BIT(KIND_CALL) | TRANSFER_KINDS});
	for (const struct event *event; (event = scan_next(scan));)
		add(tallying, event);
	MAP_EACH (&tallying->calls, struct current, call) {
		share_time(tallying, call);
		buffer_free(&call->variables);
	}
	map_free(&tallying->calls);
	map_free(&tallying->requests);
	return scan_close(scan);
}

static int by_time(const void *a, const void *b)
{
	const struct variable *x = a, *y = b;
	return x->time != y->time ? ORDER(y->time, x->time) : word_compare(x->key, y->key);
}

int buffers_table(struct trace *trace, struct table *table)
{
	struct tallying tallying = {MAP_OF(struct variable), MAP_OF(struct current), MAP_OF(struct started)};
	int result = 0;
	for (size_t i = 0; result == 0 && i < trace->node_count; i++)
		result = add_node(&tallying, trace, &trace->nodes[i]);
	map_sort(&tallying.variables, by_time);
	table_begin(table, TABLE_ALIGNED, "buffer sends receives others bytes time");
	MAP_EACH (&tallying.variables, struct variable, variable) {
		table_word(table, variable->key);
		table_integer(table, variable->sends);
		table_integer(table, variable->receives);
		table_integer(table, variable->others);
		table_integer(table, variable->bytes);
		table_seconds(table, variable->time);
	}
	map_free(&tallying.variables);
	return result;
}
