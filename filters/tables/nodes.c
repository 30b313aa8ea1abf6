/* tally/nodes: how each node's life divides between computing and the kinds of call. */
#include <string.h>

#include "filters/model/calls.h"
#include "filters/model/requests.h"
#include "filters/tables/tables.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"

/* A wait that ends requests of several kinds counts as the last of these. */
enum life_use { USE_OTHER, USE_SEND, USE_COLL, USE_RECV, USES };

/* A thread's latest outermost call. What a wait was for shows only at its exit. */
struct stay {
	int64_t key; /* the thread */
	int64_t time, end;
	enum life_use use, guess;
	bool completes;
};

struct account {
	int64_t time[USES];
	int64_t covered; /* up to here some thread's call is counted already */
	struct map stays;
	struct requests requests;
};

static enum life_use use_of_call(struct call_type type)
{
	switch (type.class) {
	case CALL_SEND:
		return USE_SEND;
	case CALL_RECV:
	case CALL_SENDRECV:
	case CALL_PROBE:
		return USE_RECV;
	case CALL_COLLECTIVE:
		return USE_COLL;
	default:
		return USE_OTHER;
	}
}

static enum life_use use_of_line(enum kind kind)
{
	static const enum life_use uses[KINDS + 1] = {
		[KIND_SEND] = USE_SEND, [KIND_POST] = USE_RECV, [KIND_RECV] = USE_RECV, [KIND_COLL] = USE_COLL};
	return uses[kind];
}

/* A total has no lines for what its calls have completed. */
static enum life_use use_of_ends(const struct event *total)
{
	const struct word *ends = attrs_word(total, ATTR_ENDS);
	for (enum kind kind = KIND_SEND; ends && kind <= KIND_COLL; kind++)
		if (strcmp(ends->text, kind_names[kind]) == 0)
			return use_of_line(kind);
	return USE_OTHER;
}

/* A test that ends nothing was looking for what is open. */
static enum life_use use_of_open(const struct requests *requests)
{
	const size_t *open = requests->of_kind;
	return open[KIND_POST] ? USE_RECV : open[KIND_COLL] ? USE_COLL : open[KIND_SEND] ? USE_SEND : USE_OTHER;
}

static void settle(struct account *account, const struct stay *stay)
{
	int64_t *time = &account->time[stay->use ? stay->use : stay->guess];
	*time = capped_sum(*time, stay->time);
}

static void take_call(struct account *account, struct stay *stay, const struct event *call)
{
	bool folded = event_repeat(call) > 1 && !event_is_total(call);
	if (!folded && call->time < stay->end && event_end(call) <= stay->end)
		return;
	settle(account, stay);
	struct call_type type = call_type(call->name);
	bool waits = type.class == CALL_WAIT || type.class == CALL_TEST;
	int64_t fresh = event_end(call) - GREATER(call->time, account->covered);
	*stay = (struct stay){stay->key,
			      folded ? call->dur : GREATER(fresh, 0),
			      folded ? call->time : event_end(call),
			      use_of_call(type),
			      waits ? use_of_open(&account->requests) : USE_OTHER,
			      .completes = waits || type.class == CALL_START || type.class == CALL_OTHER};
	if (stay->completes && event_is_total(call))
		stay->use = use_of_ends(call);
	account->covered = GREATER(account->covered, stay->end);
}

static void take(struct account *account, const struct event *event)
{
	struct stay *stay = map_get(&account->stays, &(int64_t){event->thread});
	enum kind ended = requests_take(&account->requests, event);
	if (event->kind == KIND_CALL) {
		if (!call_is_of_threads(call_type(event->name))) /* another thread is at work meanwhile */
			take_call(account, stay, event);
	} else if (stay->completes && event->time <= stay->end) {
		enum life_use use = use_of_line(event->kind == KIND_DONE ? ended : event->kind);
		stay->use = GREATER(stay->use, use);
		stay->guess = ended == KINDS ? stay->guess : USE_OTHER;
	}
}

static int put_node(struct trace *trace, const struct node *node, struct table *table)
{
	struct account account = {.stays = MAP_OF(struct stay), .requests = requests_new()};
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		take(&account, event);
	MAP_EACH (&account.stays, struct stay, stay)
		settle(&account, stay);
	int64_t life = node->end - node->start, inside = 0;
	for (int use = 0; use < USES; use++)
		inside = capped_sum(inside, account.time[use]);
	table_integer(table, node->number);
	table_seconds(table, life);
	table_seconds(table, GREATER(life - inside, 0));
	table_seconds(table, account.time[USE_SEND]);
	table_seconds(table, account.time[USE_RECV]);
	table_seconds(table, account.time[USE_COLL]);
	table_seconds(table, account.time[USE_OTHER]);
	table_percent(table, (double)LESSER(inside, life), (double)life);
	map_free(&account.stays);
	requests_free(&account.requests);
	return scan_close(scan);
}

int nodes_table(struct trace *trace, struct table *table)
{
	table_begin(table, TABLE_ALIGNED, "node life busy send recv coll other percent");
	uint64_t done = 0;
	for (size_t i = 0; i < trace->node_count; done += trace->nodes[i++].events) {
		progress_tell(done, trace->events);
		if (put_node(trace, &trace->nodes[i], table) < 0)
			return -1;
	}
	return 0;
}
