/* tally/threads: how each thread's life divides. */
#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "filters/model/spans.h"
#include "filters/tables/tables.h"
#include "monitor/trace/scan.h"

enum thread_time { TIME_IN_CALLS, TIME_WAITING, TIME_IDLE, THREAD_TIMES };

struct thread_account {
	const struct word *name;
	int64_t time[THREAD_TIMES];
	int64_t covered; /* up to here a call is counted already */
};

/* A release takes time only if the thread has lost its core in it. */
static enum thread_time time_of_call(struct call_type type)
{
	if (call_rests(type) || (type.class == CALL_THREAD_RELEASE && type.operation != OP_THREAD_CREATE))
		return TIME_IDLE;
	return type.class >= CALL_THREAD_CLOSE && type.class <= CALL_THREAD_LOCK ? TIME_WAITING : TIME_IN_CALLS;
}

static void take(struct thread_account *account, const struct event *event)
{
	if (event_defines(event, "track"))
		account->name = attrs_word(event, ATTR_NAME);
	if (event->kind != KIND_CALL)
		return;
	bool has_gaps = event->attrs && attrs_number(event, ATTR_OVER, 0) > event->dur;
	int64_t *time = &account->time[time_of_call(call_type(event->name))];
	*time = capped_sum(*time, has_gaps ? event->dur
					   : GREATER(event_end(event) - GREATER(event->time, account->covered), 0));
	account->covered = has_gaps ? account->covered : GREATER(account->covered, event_end(event));
}

static void put_thread(const struct node *node, const struct track *track, const struct thread_account *account,
		       struct table *table)
{
	int64_t life = thread_end(node, track) - thread_start(node, track), busy = life;
	for (int i = 0; i < THREAD_TIMES; i++)
		busy = GREATER(busy - account->time[i], 0);
	table_integer(table, track->node);
	table_integer(table, track->thread);
	table_word(table, account->name);
	table_seconds(table, life);
	table_seconds(table, busy);
	for (int i = 0; i < THREAD_TIMES; i++)
		table_seconds(table, account->time[i]);
}

int threads_table(struct trace *trace, struct table *table)
{
	struct scan *scan = scan_open(
		trace, (struct selection){.kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_DEF), .by_thread = true});
	const struct event *event = scan_next(scan);
	table_begin(table, TABLE_ALIGNED, "node thread name life busy calls waiting idle");
	for (const struct track *track = trace->tracks; track < trace->tracks + trace->track_count; track++) {
		struct thread_account account = {0};
		for (; event && event->node == track->node && event->thread == track->thread; event = scan_next(scan))
			take(&account, event);
		put_thread(trace_node(trace, track->node), track, &account, table);
	}
	return scan_close(scan);
}
