#include "filters/tables/pending.h"

#include <stdlib.h>
#include <strings.h>

#include "filters/model/calls.h"
#include "filters/model/requests.h"
#include "filters/model/summary.h"
#include "filters/tables/tables.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

/* The nodes of a job that is ended die within this of one another. */
static const int64_t ENDING_SPREAD = SECOND / 2;

struct standing {
	bool died;
	struct requests requests;
	struct buffer inside; /* of struct pending */
	struct pending last;
	int (*visit)(const struct pending *, void *);
	void *context;
};

static enum kind awaited_by(struct call_type type)
{
	if (type.class == CALL_RECV || type.class == CALL_SENDRECV || type.class == CALL_PROBE)
		return KIND_RECV;
	return type.class == CALL_SEND ? KIND_SEND : type.shape != SHAPE_NONE ? KIND_COLL : KINDS;
}

static struct pending at_call(const struct event *call, enum pending_state state)
{
	return (struct pending){call->node, call->thread, call->peer, call->tag, call->time,
				call->name, call->site,	  call->comm, state,	 awaited_by(call_type(call->name))};
}

static void stand_outside(struct standing *standing, const struct event *event)
{
	standing->last = (struct pending){event->node, event->thread, NONE, NO_TAG,	     event_end(event),
					  NULL,	       event->site,   NULL, PENDING_OUTSIDE, KINDS};
}

static void take_call(struct standing *standing, const struct event *call)
{
	struct call_type type = call_type(call->name);
	bool unfinished = attrs_number(call, ATTR_UNFINISHED, 0);
	if (unfinished ? type.class == CALL_SLEEP && standing->last.state == PENDING_POLLING : call_is_aside(type))
		return;
	if (unfinished)
		*BUFFER_PUSH(&standing->inside, struct pending) = at_call(call, PENDING_INSIDE);
	else if (!call_is_test(type))
		stand_outside(standing, call);
	else if (standing->last.state != PENDING_POLLING || standing->last.site != call->site)
		standing->last = at_call(call, PENDING_POLLING);
}

/* An unfinished send or collective may name its peer only on the line that follows it. */
static void take_start(struct standing *standing, const struct event *line)
{
	size_t count = BUFFER_COUNT(&standing->inside, struct pending);
	struct pending *call = count ? &BUFFER_ITEMS(&standing->inside, struct pending)[count - 1] : NULL;
	if (call && call->thread == line->thread && call->since == line->time && call->awaits == line->kind &&
	    call->peer == NONE) {
		call->peer = line->peer;
		call->tag = line->tag;
		call->comm = line->comm;
	}
}

static void take(struct standing *standing, const struct event *event)
{
	requests_take(&standing->requests, event);
	if (event->kind == KIND_CALL && !call_is_of_threads(call_type(event->name)))
		take_call(standing, event);
	else if (event->kind == KIND_SEND || event->kind == KIND_COLL)
		take_start(standing, event);
	else if (event->kind == KIND_RECV || event->kind == KIND_DONE)
		stand_outside(standing, event);
}

/* MPI_Wait has one request, so a peer on its own line is the whole answer. */
static int tell(struct standing *standing, struct pending pending)
{
	if (standing->died && pending.state != PENDING_OUTSIDE) {
		pending.state = PENDING_DIED;
		pending.awaits = KINDS;
		return standing->visit(&pending, standing->context);
	}
	enum call_class class = call_type(pending.name).class;
	bool answered = pending.peer != NONE && call_type(pending.name).operation == OP_WAIT_ONE;
	if (class != CALL_WAIT && class != CALL_TEST)
		return standing->visit(&pending, standing->context);
	size_t told = 0;
	MAP_EACH (&standing->requests.open, struct request, request) {
		const struct event *start = &request->start;
		if (answered && (told || start->peer != pending.peer || start->tag != pending.tag))
			continue;
		pending.peer = start->peer;
		pending.tag = start->tag;
		pending.comm = start->comm;
		pending.awaits = start->kind == KIND_POST ? KIND_RECV : start->kind;
		told++;
		if (standing->visit(&pending, standing->context) < 0)
			return -1;
	}
	return told ? 0 : standing->visit(&pending, standing->context);
}

static int visit_node(struct trace *trace, const struct node *node, struct standing standing)
{
	struct summary summary;
	if (summary_of_node(trace, node, &summary) < 0)
		return -1;
	if (!summary.of[TOTAL_INCOMPLETE].calls)
		return 0;
	struct event birth = event_blank(KIND_DEF, node->number, node->start);
	stand_outside(&standing, &birth);
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		take(&standing, event);
	int result = scan_close(scan);
	if (!standing.inside.length)
		*BUFFER_PUSH(&standing.inside, struct pending) = standing.last;
	requests_sort(&standing.requests);
	BUFFER_EACH (&standing.inside, struct pending, pending)
		result = result < 0 ? result : tell(&standing, *pending);
	buffer_free(&standing.inside);
	requests_free(&standing.requests);
	return result;
}

static int find_death(struct trace *trace, const struct node *node, bool *died)
{
	struct summary summary;
	if (summary_of_node(trace, node, &summary) < 0)
		return -1;
	if (!summary.of[TOTAL_INCOMPLETE].calls)
		return 0;
	const struct word *cause = NULL;
	int64_t unfinished_calls = summary.of[TOTAL_INCOMPLETE].calls;
	struct selection last = {.node = node, .kinds = KIND_BIT(KIND_DEF), .from = node->end, .quiet = true};
	struct scan *scan = scan_open(trace, last);
	for (const struct event *event; (event = scan_next(scan));)
		if (event->name == word_of("end")) {
			cause = attrs_word(event, ATTR_CAUSE);
			unfinished_calls -= attrs_word(event, ATTR_COMPLETE) == word_of("no");
		}
	/* With no cause given, a node's end may be just its last line, unless an unfinished call ends there. */
	bool end_is_death = cause ? cause == word_of("death") || cause == word_of("exit") : unfinished_calls > 0;
	*died = cause == word_of("crash") || cause == word_of("kill") ||
		(end_is_death && node->end < trace->end - ENDING_SPREAD);
	return scan_close(scan);
}

bool *nodes_that_died(struct trace *trace)
{
	const struct summary *summary = summary_of(trace);
	bool *died = allocate(trace->node_count + 1, sizeof *died);
	int result = summary ? 0 : -1;
	for (size_t i = 0; result == 0 && summary->of[TOTAL_INCOMPLETE].calls && i < trace->node_count; i++)
		result = find_death(trace, &trace->nodes[i], &died[i]);
	if (result == 0)
		return died;
	free(died);
	return NULL;
}

int pending_each(struct trace *trace, int (*visit)(const struct pending *, void *), void *context)
{
	bool *died = nodes_that_died(trace);
	int result = died ? 0 : -1;
	for (size_t i = 0; result == 0 && summary_of(trace)->of[TOTAL_INCOMPLETE].calls && i < trace->node_count; i++)
		result = visit_node(trace, &trace->nodes[i],
				    (struct standing){died[i], requests_new(), .visit = visit, .context = context});
	free(died);
	return result;
}

static int put_row(const struct pending *pending, void *table)
{
	static const char *const states[] = {"inside", "polling", "outside", "died"};
	table_integer(table, pending->node);
	table_word(table, pending->name);
	table_optional(table, pending->peer, NONE);
	table_optional(table, pending->tag, NO_TAG);
	table_word(table, pending->site);
	table_seconds(table, pending->since);
	table_integer(table, pending->thread);
	table_ident(table, pending->comm);
	table_text(table, states[pending->state]);
	table_text(table, pending->awaits == KINDS ? NULL : kind_names[pending->awaits]);
	return 0;
}

int pending_table(struct trace *trace, struct table *table)
{
	table_begin(table, TABLE_ALIGNED, "node name peer tag site since thread comm state awaits");
	return pending_each(trace, put_row, table);
}
