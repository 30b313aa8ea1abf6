#include "filters/replay/graph.h"

#include <stdlib.h>

#include "filters/memo.h"
#include "filters/replay/linker.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/scan.h"

struct fill_letter {
	enum letter_type letter;
	struct blank *blank;
	struct record record;
};

void end_fill(struct linker *linker, int32_t node, const struct end *end, const struct record *record)
{
	if (!end->blank)
		return;
	const struct share *share = &linker->graph->share;
	int rank = share->crew->size == 1 ? 0 : share_owner(share, node);
	if (rank == share->crew->rank) {
		tape_fill(linker->graph->tapes, end->blank, record);
		return;
	}
	struct fill_letter letter = {LETTER_FILL, end->blank, record ? *record : (struct record){0}};
	rota_send(linker->rota, rank, &letter, sizeof letter);
}

void need_fill(struct linker *linker, int32_t node, const struct end *end, struct record tie, struct record *give)
{
	if (!end->blank)
		return;
	tie.type = RECORD_NEED;
	if (end->since < tie.given && tie.given <= end->time) {
		tie.flags |= TIE_CLAIMS;
		give->claims++;
	}
	give->partners++;
	end_fill(linker, node, end, &tie);
}

static inline void complete(struct linker *linker, struct request *request, struct end end)
{
	if (request->part) {
		request->part->need = end;
		parts_send(linker, request->part);
		free(request->part);
		request->part = NULL;
	} else {
		messages_end_send(linker, request, end);
	}
}

static bool can_wait(const struct request *request)
{
	return !request->part || request->part->needs;
}

void request_begin(struct linker *linker, struct reading *reading, const struct event *event, struct request *request)
{
	request->key = (struct request_key){event->node, event->attrs ? attrs_number(event, "req", NONE) : NONE};
	struct open_call *call = call_around(reading, event->time);
	if (request->key.number != NONE) {
		size_t known = linker->requests.count;
		struct request *kept = map_get(&linker->requests, &request->key);
		if (linker->requests.count == known)
			complete(linker, kept, (struct end){0});
		*kept = *request;
	} else if (call) {
		*(struct request *)need(buffer_room(&call->due, sizeof *request)) = *request;
		call->due.length += sizeof *request;
	} else {
		complete(linker, request, (struct end){0});
	}
}

static void request_end(struct linker *linker, struct reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call)
		call->polling = false;
	if (!event->attrs)
		return;
	struct end resumed = absence_take(reading, event);
	struct request *kept = NULL;
	if (linker->requests.count)
		kept = map_find(&linker->requests,
				&(struct request_key){event->node, attrs_number(event, "req", NONE)});
	if (kept && !kept->part && resumed.blank)
		messages_resume_send(linker, kept, resumed);
	else
		end_fill(linker, event->node, &resumed, NULL);
	if (!kept)
		return;
	bool waited = can_wait(kept) &&
		      (event_is_plain(event) ||
		       !(attrs_has(event, "freed") || attrs_has(event, "cancelled") || attrs_has(event, "skipped")));
	complete(linker, kept, waited ? need_at(linker, reading, event) : (struct end){0});
	map_remove(&linker->requests, kept);
}

/* A call that is neither MPI's nor PVM's is known by what it moves. */
static void classify_foreign_call(struct linker *linker, struct reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call && call->type.foreign && !call->unfinished && call->name == event->name)
		call->activity =
			activity_of_call(&linker->graph->activities, reading->threads[call->thread].region, call->name,
					 call->site, event->kind == KIND_IO ? USE_IO : USE_TRANSFER);
}

void link_event(struct linker *linker, struct reading *reading, const struct event *event)
{
	if (event->kind >= KIND_SEND && event->kind <= KIND_IO && call_type(event->name).foreign)
		classify_foreign_call(linker, reading, event);
	if (KIND_BIT(event->kind) & MATCH_KINDS)
		messages_event(linker, reading, event);
	if (event->kind == KIND_DONE || event->kind == KIND_RECV) {
		request_end(linker, reading, event);
	} else if (event->kind == KIND_COLL) {
		parts_coll(linker, reading, event);
	} else if (event->kind == KIND_SKIP) {
		parts_skip(linker, event);
	} else if (event->kind == KIND_SPAWN && event->peer != NONE) {
		struct end give = give_at_entry(linker, reading, call_around(reading, event->time));
		parts_spawn(linker, reading, event->peer, give.blank ? give : give_at(linker, reading, event),
			    (struct end){0});
	} else if (event->kind == KIND_DEF && event->name == word_of("comm")) {
		reading->first_comm = reading->first_comm ? reading->first_comm : event->comm;
	} else if (event->kind == KIND_DEF || (event->kind >= KIND_PUT && event->kind <= KIND_ACC)) {
		windows_event(linker, reading, event);
	}
}

void link_entry(struct linker *linker, struct reading *reading, struct open_call *call)
{
	if (reading->watched.length)
		absence_end(linker, reading, call);
	if (call_synchronizes_window(call->type))
		windows_entry(linker, reading, call);
	else if (call->type.shape != SHAPE_NONE && call->type.class != CALL_COLLECTIVE && call->type.class != CALL_INIT)
		parts_call(linker, reading, call, call->comm);
}

/* An invented trace may have a collective's call without its `coll` line. */
void link_before_exit(struct linker *linker, struct reading *reading, struct open_call *call)
{
	if (call->type.class == CALL_COLLECTIVE && !call->type.nonblocking && !call->cut &&
	    !(linker->graph->share.trace->kinds & KIND_BIT(KIND_COLL)))
		parts_call(linker, reading, call, call->comm);
}

void link_exit(struct linker *linker, struct reading *reading, struct open_call *call)
{
	reading->latest_exit = reading->point.time;
	BUFFER_EACH (&call->due, struct request, request) {
		if (request->part && request->part->rooted && !call->unfinished)
			request->part->held = need_here(linker, reading);
		complete(linker, request,
			 can_wait(request) && !call->unfinished ? need_here(linker, reading) : (struct end){0});
	}
	call->due.length = 0;
	if (call->unfinished)
		return;
	if (call->type.class == CALL_PROBE)
		messages_probed(linker, reading, call);
	else if (call_synchronizes_window(call->type))
		windows_exit(linker, reading, call);
}

static void begin_reading(struct linker *linker, struct reading *reading)
{
	struct trace *trace = linker->graph->share.trace;
	reading->scan = scan_open(trace, (struct selection){.node = reading->node, .quiet = true});
	points_begin(linker, reading);
	if (trace->kinds & KIND_BIT(KIND_SPAWN))
		parts_spawn(linker, reading, reading->node->number, (struct end){0}, need_here(linker, reading));
}

static int end_reading(struct reading *reading)
{
	int result = reading->scan ? scan_close(reading->scan) : 0;
	points_free(reading);
	return result;
}

static enum outcome read_node(void *context, struct turn *turn)
{
	struct linker *linker = context;
	struct reading *reading = &linker->readings[turn->index];
	if (!reading->scan)
		begin_reading(linker, reading);
	for (; turn->steps > 0; turn->steps--) {
		const struct event *event = scan_next(reading->scan);
		if (!event) {
			points_end(linker, reading);
			return end_reading(reading) < 0 || linker->failed ? TURN_FAILED : TURN_DONE;
		}
		points_take(linker, reading, event);
	}
	turn->clock = reading->point.time;
	return linker->failed ? TURN_FAILED : TURN_OVER;
}

static void receive(void *context, const void *letter)
{
	struct linker *linker = context;
	enum letter_type type = *(const enum letter_type *)letter;
	const struct fill_letter *fill = letter;
	if (type == LETTER_FILL)
		tape_fill(linker->graph->tapes, fill->blank, &fill->record);
	else if (type == LETTER_PART)
		meetings_receive(linker, letter);
	else if (type == LETTER_EPOCH)
		*BUFFER_PUSH(&linker->epochs, struct epoch) = *(const struct epoch *)letter;
	else
		messages_receive(linker, letter);
}

static void settled(void *context, int64_t clock)
{
	locks_settle(context, clock);
}

static int link_nodes(struct linker *linker)
{
	if (rota_run(linker->rota) < 0)
		return -1;
	MAP_EACH (&linker->requests, struct request, request)
		complete(linker, request, (struct end){0});
	windows_finish(linker);
	rota_run(linker->rota);
	meetings_finish(linker);
	locks_settle(linker, TIME_MAX);
	locks_forget(linker);
	return rota_run(linker->rota);
}

static void sum_up(struct graph *graph, const struct linker *linker)
{
	struct coverage *coverage = &graph->coverage;
	coverage->lone_sends = linker->sends - coverage->messages;
	coverage->lone_receives = linker->receives - coverage->messages;
	coverage->unrecorded = matcher_unrecorded(linker->matcher);
	crew_sum(graph->share.crew, (int64_t *)coverage, sizeof *coverage / sizeof(int64_t));
	crew_sum(graph->share.crew, &graph->probe_time, 1);
	crew_sum(graph->share.crew, &graph->flush_time, 1);
	crew_least(graph->share.crew, &graph->quickest, 1);
}

static int link_graph(struct graph *graph)
{
	const struct share *share = &graph->share;
	struct linker linker = {.graph = graph, .requests = MAP_OF(struct request)};
	linker.rota = rota_open(share, (struct pass){read_node, receive, .settled = settled, .context = &linker});
	linker.readings = allocate(share->count, sizeof *linker.readings);
	for (size_t i = 0; i < share->count; i++)
		linker.readings[i] = (struct reading){.node = &share->nodes[i], .index = i};
	messages_open(&linker);
	parts_open(&linker);
	meetings_open(&linker);
	windows_open(&linker);
	locks_open(&linker);
	int result = link_nodes(&linker);
	if (result == 0)
		sum_up(graph, &linker);
	for (size_t i = 0; i < share->count; i++)
		result |= end_reading(&linker.readings[i]);
	result |= messages_close(&linker);
	meetings_close(&linker);
	windows_close(&linker);
	locks_forget(&linker);
	MAP_EACH (&linker.requests, struct request, request)
		free(request->part);
	map_free(&linker.requests);
	result |= parts_close(&linker);
	free(linker.readings);
	rota_close(linker.rota);
	return result < 0 ? -1 : tapes_finish(graph->tapes);
}

struct graph *graph_make(struct trace *trace, const struct crew *crew)
{
	struct graph *graph = allocate(1, sizeof *graph);
	*graph = (struct graph){.share = share_of(trace, crew), .activities = activities_open(), .quickest = TIME_MAX};
	graph->tapes = tapes_open(&graph->share);
	if (link_graph(graph) == 0)
		return graph;
	graph_free(graph);
	return NULL;
}

void graph_free(struct graph *graph)
{
	if (!graph)
		return;
	tapes_close(graph->tapes);
	activities_close(&graph->activities);
	free(graph);
}

static void *make_alone(struct trace *trace)
{
	return graph_make(trace, &crew_of_one);
}

static void release(void *graph)
{
	graph_free(graph);
}

const struct graph *graph_of(struct trace *trace)
{
	static const struct memo memo = {make_alone, release};
	return memo_get(trace, &memo);
}
