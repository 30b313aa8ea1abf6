#include "filters/replay/graph/graph.h"

#include <stdlib.h>

#include "filters/model/gaps.h"
#include "filters/replay/graph/builder.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

/* A part in a collective is held until the last member's slice. So a slice also ends with its share of PARTS_IN_ALL. */
enum { EVENTS_A_SLICE = 512, PARTS_IN_ALL = 1 << 17, PARTS_A_SLICE_MIN = 8 };

static bool holds(const void *context, const struct record *form)
{
	(void)context;
	return form->type == RECORD_POINT || (form->type != RECORD_SHARE && edge_held(form));
}

const struct sieve holding_edges = {holds, NULL};

void end_send_abroad(struct builder *builder)
{
	int rank = track_owner(&builder->graph->partition, blank_track(builder->abroad.blank));
	scheduler_send(builder->scheduler, rank, &builder->abroad, sizeof builder->abroad);
	builder->abroad.blank = NULL;
}

/* Sorting only once the pile has doubled keeps a lagging node from making this quadratic. */
void pile_settle(struct builder *builder, struct timed_pile *pile, const struct pile_kind *kind, int64_t time)
{
	struct buffer *all = &pile->all;
	if (!all->length || (time < TIME_MAX && all->length <= 2 * pile->left))
		return;
	qsort(all->data, all->length / kind->size, kind->size, kind->latest_first);
	for (; all->length; all->length -= kind->size) {
		const char *item = all->data + all->length - kind->size;
		if (*(const int64_t *)(item + kind->time_offset) >= time)
			break;
		kind->take(builder, item);
	}
	pile->left = all->length;
}

static inline void complete(struct builder *builder, struct open_request *request, struct end end)
{
	if (request->part) {
		request->part->target = end;
		parts_send(builder, request->part);
		free(request->part);
		request->part = NULL;
	} else {
		messages_end_send(builder, &request->send, &end);
	}
}

static bool can_wait(const struct open_request *request)
{
	return !request->part || request->part->targets;
}

struct open_request *request_begin(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct request_key key = {event->node, request_in(event)};
	if (key.number == NONE) {
		struct open_call *call = call_around(reading, event->time);
		return call ? BUFFER_PUSH(&call->due, struct open_request) : NULL;
	}
	size_t known = builder->requests.count;
	struct open_request *kept = MAP_GET(&builder->requests, struct open_request, &key);
	if (builder->requests.count == known)
		complete(builder, kept, (struct end){0});
	return kept;
}

static void resume(struct builder *builder, struct open_request *request, struct end resumed)
{
	if (!request)
		end_fill(builder, &resumed, NULL);
	else if (request->part)
		request->part->outside[OUTSIDER_RETURNS] = resumed;
	else
		messages_resume_send(builder, request, resumed);
}

static void request_end(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call)
		call->polling = false;
	if (!event->attrs)
		return;
	struct end resumed = absence_take(reading, event);
	struct request_key key = {event->node, request_in(event)};
	struct open_request *kept = MAP_FIND(&builder->requests, struct open_request, &key);
	if (resumed.blank)
		resume(builder, kept, resumed);
	if (!kept)
		return;
	if (resumed.blank && kept->part && kept->part->comes[OUTSIDER_ENTERS].blank)
		kept->part->comes[OUTSIDER_RETURNS] = source_at_entry(reading, call);
	bool waited = event_is_plain(event) || !(attrs_has(event, ATTR_FREED) || attrs_has(event, ATTR_CANCELLED) ||
						 attrs_has(event, ATTR_SKIPPED));
	if (waited && kept->part && kept->part->may_be_held)
		kept->part->held = target_at(builder, reading, event);
	complete(builder, kept, waited && can_wait(kept) ? target_at(builder, reading, event) : (struct end){0});
	MAP_REMOVE(&builder->requests, kept);
}

/* A call that is neither MPI's nor PVM's is known by what it moves. */
static void classify_foreign_call(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call && call->type.foreign && !call->unfinished && call->name == event->name)
		call->activity =
			activity_of_call(&builder->graph->activities, reading->threads[call->thread].region, call->name,
					 call->site, event->kind == KIND_IO ? USE_IO : USE_TRANSFER);
}

static void take_comm(struct builder *builder, struct node_reading *reading, const struct event *definition)
{
	struct open_call *call = call_around(reading, definition->time);
	reading->first_comm = reading->first_comm ?: definition->comm;
	if (call && call->type.operation == OP_OF_GROUP && !call->due.length && definition->comm &&
	    definition->comm != call->comm)
		parts_call(builder, reading, call, definition->comm);
}

void link_event(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	if (event->kind >= KIND_SEND && event->kind <= KIND_IO && call_type(event->name).foreign)
		classify_foreign_call(builder, reading, event);
	if (KIND_BIT(event->kind) & MATCH_KINDS && matcher_heeds(reading->node, event))
		messages_event(builder, reading, event);
	if (event->kind == KIND_DONE || event->kind == KIND_RECV) {
		request_end(builder, reading, event);
	} else if (event->kind == KIND_COLL) {
		parts_coll(builder, reading, event);
	} else if (event->kind == KIND_SKIP) {
		parts_skip(builder, event);
	} else if (event->kind == KIND_SPAWN && event->peer != NONE) {
		struct end source = source_at_entry(reading, call_around(reading, event->time));
		parts_spawn(builder, reading, event->peer, source.blank ? source : source_at(builder, reading, event),
			    (struct end){0});
	} else if (event->kind == KIND_DEF && event->name == word_of("comm")) {
		take_comm(builder, reading, event);
	} else if (event->kind == KIND_DEF || (event->kind >= KIND_PUT && event->kind <= KIND_ACC)) {
		windows_event(builder, reading, event);
	}
}

void link_entry(struct builder *builder, struct node_reading *reading, struct open_call *call,
		const struct event *event)
{
	if (call_is_of_threads(call->type)) {
		threads_entry(builder, reading, call, event);
		return;
	}
	if (reading->teamwork)
		threads_other_entry(builder, reading, call);
	if (reading->watched.length || builder->notes_returns)
		absence_end(builder, reading, call);
	if (call_synchronizes_window(call->type))
		windows_entry(builder, reading, call);
	else if (call->type.shape != SHAPE_NONE && call->type.class != CALL_COLLECTIVE && call->type.class != CALL_INIT)
		parts_call(builder, reading, call, call->comm);
	else if (call->comm &&
		 (call->type.operation == OP_JOINT_FILE || (call->type.class == CALL_COMM && call->type.nonblocking)))
		parts_joint(builder, reading, call, event);
}

/* An invented trace may have a collective's call without its `coll` line. */
void link_before_exit(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	if (call_is_of_threads(call->type))
		threads_before_exit(builder, reading, call);
	if (call->type.class == CALL_COLLECTIVE && !call->type.nonblocking && !call->cut &&
	    !(builder->graph->partition.trace->kinds & KIND_BIT(KIND_COLL)))
		parts_call(builder, reading, call, call->comm);
}

void link_exit(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	if (!call_is_of_threads(call->type) && !call_is_aside(call->type)) {
		reading->latest_exit = reading->point.time;
		reading->talker = call->polling || call->probing ? reading->talker : call->thread;
	}
	BUFFER_EACH (&call->due, struct open_request, request) {
		if (request->part && request->part->may_be_held && !call->unfinished)
			request->part->held = target_here(reading);
		complete(builder, request,
			 can_wait(request) && !call->unfinished ? target_here(reading) : (struct end){0});
	}
	call->due.length = 0;
	if (call->unfinished)
		return;
	if (call->type.class == CALL_PROBE || call->probing)
		messages_probed(builder, reading, call);
	else if (call_synchronizes_window(call->type))
		windows_exit(builder, reading, call);
	else if (call_is_of_threads(call->type))
		threads_exit(builder, reading, call);
	/* Last, so that a lock or a post which comes with the return names the wait. */
	if (call_needs_target(call->type))
		returns_await_target(builder, reading, call);
}

static void begin_reading(struct builder *builder, struct node_reading *reading)
{
	struct trace *trace = builder->graph->partition.trace;
	reading->scan = scan_open(trace, (struct selection){.node = reading->node, .quiet = true});
	reading->heads = builder->heads + reading->index;
	points_begin(builder, reading);
}

static int end_reading(struct node_reading *reading)
{
	int result = reading->scan ? scan_close(reading->scan) : 0;
	threads_free(reading);
	points_free(reading);
	return result;
}

static enum outcome finish_node(struct builder *builder, struct node_reading *reading)
{
	points_end(builder, reading);
	threads_end(builder, reading);
	for (size_t i = 0; i < reading->node->track_count; i++)
		tape_end(builder->graph->tapes, reading->index + i);
	matcher_rest(builder->matcher, reading->node);
	return end_reading(reading) < 0 || builder->failed ? TURN_FAILED : TURN_DONE;
}

static void rest_node(struct builder *builder, struct node_reading *reading)
{
	scan_rest(reading->scan);
	matcher_rest(builder->matcher, reading->node);
	for (size_t i = 0; i < reading->node->track_count; i++)
		if (reading->threads[i].ahead.scan)
			scan_rest(reading->threads[i].ahead.scan);
}

static uint64_t parts_a_slice(const struct trace *trace)
{
	return GREATER(PARTS_IN_ALL / trace->node_count, PARTS_A_SLICE_MIN);
}

/* A node is read in the turns of its first track. In a wide trace there is no room for a chunk of every track, so a
 * node reads a longer slice and then lets go of its chunks. */
static enum outcome read_node(void *context, struct turn *turn)
{
	struct builder *builder = context;
	const struct partition *partition = &builder->graph->partition;
	const struct node *node = trace_node(partition->trace, track_at(partition, turn->index)->node);
	struct node_reading *reading = &builder->readings[node - partition->nodes];
	if (node->tracks != track_at(partition, turn->index))
		return TURN_DONE;
	if (!reading->scan)
		begin_reading(builder, reading);
	bool sliced = partition->count > WIDE_TRACKS;
	uint64_t parts_end = sliced ? builder->parts_sent + parts_a_slice(partition->trace) : UINT64_MAX;
	for (int steps = sliced ? EVENTS_A_SLICE : turn->steps; steps > 0 && builder->parts_sent < parts_end;
	     steps--, turn->steps--) {
		const struct event *event = scan_next(reading->scan);
		if (!event)
			return finish_node(builder, reading);
		points_take(builder, reading, event);
	}
	if (sliced)
		rest_node(builder, reading);
	turn->clock = reading->point.time;
	return builder->failed ? TURN_FAILED : TURN_OVER;
}

static void receive(void *context, const void *packet)
{
	struct builder *builder = context;
	enum packet_type type = *(const enum packet_type *)packet;
	const struct fill_packet *fill = packet;
	if (type == PACKET_FILL)
		end_fill(builder, &(struct end){.blank = fill->blank}, &fill->record);
	else if (type == PACKET_PART || type == PACKET_SUMS)
		meetings_receive(builder, packet);
	else if (type == PACKET_EPOCH)
		*BUFFER_PUSH(&builder->epochs.all, struct epoch) = *(const struct epoch *)packet;
	else if (type == PACKET_VISIT)
		returns_receive(builder, packet);
	else
		messages_receive(builder, packet);
}

static void settled(void *context, int64_t clock)
{
	locks_settle(context, clock);
	returns_settle(context, clock);
}

static void release(void *builder)
{
	meetings_release(builder);
}

static int link_nodes(struct builder *builder)
{
	if (scheduler_run(builder->scheduler) < 0)
		return -1;
	MAP_EACH (&builder->requests, struct open_request, request)
		complete(builder, request, (struct end){0});
	windows_finish(builder);
	scheduler_run(builder->scheduler);
	meetings_finish(builder);
	settled(builder, TIME_MAX);
	locks_forget(builder);
	returns_forget(builder);
	return scheduler_run(builder->scheduler);
}

static void sum_up(struct graph *graph, const struct builder *builder)
{
	struct coverage *coverage = &graph->coverage;
	coverage->lone_sends = builder->sends - coverage->messages;
	coverage->lone_receives = builder->receives - coverage->messages;
	coverage->unrecorded = matcher_unrecorded(builder->matcher);
	group_sum(graph->partition.group, (int64_t *)coverage, sizeof *coverage / sizeof(int64_t));
	group_sum(graph->partition.group, &graph->probe_time, 1);
	group_sum(graph->partition.group, &graph->flush_time, 1);
	group_least(graph->partition.group, &graph->quickest, 1);
}

static int link_graph(struct graph *graph)
{
	const struct partition *partition = &graph->partition;
	struct builder builder = {graph, tapes_heads(graph->tapes), .members = members_open(partition),
				  .requests = MAP_OF(struct open_request)};
	if (!builder.members)
		return -1;
	builder.scheduler = scheduler_open(partition, (struct pass){read_node, receive, .settled = settled,
								    .release = release, .context = &builder});
	builder.readings = allocate(partition->node_count, sizeof *builder.readings);
	for (size_t i = 0; i < partition->node_count; i++)
		builder.readings[i] = (struct node_reading){
			&partition->nodes[i], .index = first_index(partition, partition->nodes[i].number)};
	messages_open(&builder);
	parts_open(&builder);
	meetings_open(&builder);
	windows_open(&builder);
	locks_open(&builder);
	returns_open(&builder);
	int result = link_nodes(&builder);
	if (result == 0)
		sum_up(graph, &builder);
	for (size_t i = 0; i < partition->node_count; i++)
		result |= end_reading(&builder.readings[i]);
	result |= messages_close(&builder);
	meetings_close(&builder);
	windows_close(&builder);
	locks_forget(&builder);
	returns_forget(&builder);
	MAP_EACH (&builder.requests, struct open_request, request)
		free(request->part);
	map_free(&builder.requests);
	result |= parts_close(&builder) | members_close(builder.members);
	free(builder.readings);
	scheduler_close(builder.scheduler);
	return result < 0 ? -1 : tapes_finish(graph->tapes);
}

struct graph *graph_make(struct trace *trace, const struct group *group)
{
	if (gaps_refuse(trace) < 0)
		return NULL;
	struct graph *graph = allocate(1, sizeof *graph);
	*graph = (struct graph){.partition = partition_of(trace, group),
				.activities = activities_open(),
				.paths = paths_open(),
				.quickest = TIME_MAX};
	graph->tapes = tapes_open(&graph->partition);
	if (trace->track_count > TRACKS_MAX)
		fault("a replay takes at most %d threads", TRACKS_MAX);
	else if (link_graph(graph) == 0)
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
	paths_close(&graph->paths);
	free(graph);
}
