/* ParaGraph's PICL. A PICL call does one thing and an MPI call may do many, so each thing that a call starts or
 * completes becomes an operation of its own. One of them spans the call, and the others take no time. */
#include <stdlib.h>
#include <string.h>

#include "convert/common/numbering.h"
#include "convert/common/steps.h"
#include "convert/common/text.h"
#include "convert/formats/formats.h"
#include "convert/formats/picl.h"
#include "filters/model/calls.h"
#include "filters/model/comms.h"
#include "monitor/trace/event/attrs.h"

enum picl_event {
	SEND = -21,
	BUFFERED_SEND = -22,
	SEND_START = -27,
	SEND_WAIT = -30,
	RECEIVE = -51,
	RECEIVE_START = -57,
	RECEIVE_WAIT = -60,
	BLOCKED = -1, /* added to a wait or a receive */
	WRITE = -221,
	READ = -251,
	BARRIER = -402,
	SPAWN = -503,
	IDLE = -601,
	OVERHEAD = -602,
	ALLGATHER = -780,
	ALLREDUCE = -782,
	ALLTOALL = -783,
	BROADCAST = -785,
	GATHER = -786,
	REDUCE = -790,
	REDUCE_SCATTER = -791,
	SCAN = -792,
	SCATTER = -793,
	TRACING = -901,
	FLUSH = -912,
};

static const enum picl_event collective_events[OP_OTHER] = {
	[OP_BARRIER] = BARRIER,	    [OP_BCAST] = BROADCAST,
	[OP_GATHER] = GATHER,	    [OP_GATHERV] = GATHER,
	[OP_SCATTER] = SCATTER,	    [OP_SCATTERV] = SCATTER,
	[OP_ALLGATHER] = ALLGATHER, [OP_ALLGATHERV] = ALLGATHER,
	[OP_ALLTOALL] = ALLTOALL,   [OP_ALLTOALLV] = ALLTOALL,
	[OP_ALLTOALLW] = ALLTOALL,  [OP_ALLREDUCE] = ALLREDUCE,
	[OP_REDUCE] = REDUCE,	    [OP_REDUCE_SCATTER] = REDUCE_SCATTER,
	[OP_SCAN] = SCAN,	    [OP_REDUCE_SCATTER_BLOCK] = REDUCE_SCATTER,
	[OP_EXSCAN] = SCAN,
};

struct picl_operation {
	struct picl_record entry, exit;
};

/* A thread's outermost call. What spans it is known only later, so two records are reserved: for the exit of the
 * operation that was started last, and for the entry of the one that spans the rest. */
struct picl_call {
	size_t depth; /* of calls and flushes */
	int64_t entry;
	bool reserving;
	uint64_t reserved;
	struct picl_record exit; /* of the operation that was started last, or PICL_UNUSED */
};

struct paragraph {
	struct trace *trace;
	struct comms *comms;
	struct picl picl;
	struct picl_call *calls;   /* by track */
	struct map regions, sends; /* the latter of node and request */
};

static struct picl_record record(const struct export_step *step, enum picl_type type, int32_t event)
{
	return (struct picl_record){step->time, type, event, step->node, .thread = step->thread};
}

static struct picl_operation operation(const struct export_step *step, int32_t event)
{
	return (struct picl_operation){record(step, PICL_ENTRY, event), record(step, PICL_EXIT, event)};
}

static void set_fields(struct picl_record *record, const int64_t *fields, uint32_t count)
{
	memcpy(record->fields, fields, count * sizeof *fields);
	record->count = count;
}
#define FIELDS(record, ...) set_fields(&(record), (int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__})))

static void reserve(struct paragraph *out, struct picl_call *call, const struct export_step *step)
{
	call->reserving = true;
	call->reserved = picl_add(&out->picl, record(step, PICL_RESERVED, 0));
	picl_add(&out->picl, record(step, PICL_UNUSED, 0));
}

static void settle(struct paragraph *out, struct picl_call *call, struct picl_record exit, struct picl_record entry)
{
	picl_fill(&out->picl, call->reserved, exit);
	picl_fill(&out->picl, call->reserved + 1, entry);
	call->reserving = false;
	call->exit.type = PICL_UNUSED;
}

static void start(struct paragraph *out, const struct export_step *step, struct picl_operation operation)
{
	struct picl_call *call = &out->calls[step->track];
	if (call->reserving)
		settle(out, call, call->exit, (struct picl_record){0});
	picl_add(&out->picl, operation.entry);
	if (call->depth) {
		call->exit = operation.exit;
		reserve(out, call, step);
	} else {
		picl_add(&out->picl, operation.exit);
	}
}

static void complete(struct paragraph *out, const struct export_step *step, struct picl_operation operation)
{
	struct picl_call *call = &out->calls[step->track];
	if (call->reserving)
		settle(out, call, call->exit, operation.entry);
	else
		picl_add(&out->picl, operation.entry);
	picl_add(&out->picl, operation.exit);
}

/* For a call that has nothing to show. */
static enum picl_event plain_event(const struct event *line)
{
	struct call_type type = call_type(line->name);
	bool waits = type.class == CALL_RECV || type.class == CALL_SENDRECV || type.class == CALL_WAIT ||
		     type.class == CALL_PROBE || type.shape != SHAPE_NONE || call_synchronizes_window(type);
	if (line->kind == KIND_FLUSH)
		return FLUSH;
	if (type.class == CALL_SPAWN)
		return SPAWN;
	return waits && !type.nonblocking ? IDLE : OVERHEAD;
}

static void end_call(struct paragraph *out, struct picl_call *call, const struct export_step *step)
{
	struct picl_record exit = call->exit;
	exit.time = step->time;
	if (exit.type == PICL_UNUSED) {
		complete(out, step, operation(step, plain_event(&step->slice->line)));
	} else {
		settle(out, call, (struct picl_record){0}, (struct picl_record){0});
		picl_add(&out->picl, exit);
	}
}

static void cross(struct paragraph *out, const struct export_step *step)
{
	struct picl_call *call = &out->calls[step->track];
	bool begins = step->type == STEP_BEGIN;
	if (step->slice->line.kind == KIND_ENTER) {
		int32_t region = (int32_t)number_for(&out->regions, step->slice->line.name, 0, NULL);
		if (!call->depth)
			picl_add(&out->picl, record(step, begins ? PICL_ENTRY : PICL_EXIT, region));
	} else if (begins && call->depth++ == 0) {
		call->entry = step->time;
		reserve(out, call, step);
	} else if (!begins && --call->depth == 0 && call->reserving) {
		end_call(out, call, step);
	}
}

static int64_t tag_of(const struct event *line)
{
	return line->tag == NO_TAG ? NONE : line->tag;
}

static void put_send(struct paragraph *out, const struct export_step *step, int64_t request)
{
	const struct event *line = step->line;
	enum picl_event blocking = call_type(line->name).buffered ? BUFFERED_SEND : SEND;
	struct picl_operation send = operation(step, request == NONE ? blocking : SEND_START);
	FIELDS(send.entry, GREATER(line->bytes, 0), tag_of(line), line->peer);
	send.entry.message = step->message ? step->message->number : 0;
	if (request != NONE) {
		FIELDS(send.exit, request);
		map_get(&out->sends, (int64_t[]){line->node, request});
	}
	start(out, step, send);
}

static void put_post(struct paragraph *out, const struct export_step *step, int64_t request)
{
	struct picl_operation post = operation(step, RECEIVE_START);
	FIELDS(post.entry, tag_of(step->line), step->line->peer);
	FIELDS(post.exit, request);
	start(out, step, post);
}

static void put_receive(struct paragraph *out, const struct export_step *step, int64_t request)
{
	const struct event *line = step->line;
	const struct picl_call *call = &out->calls[step->track];
	int64_t sent = step->message->send.time;
	bool blocked = call->reserving && (sent == NONE || sent > call->entry);
	struct picl_operation receive =
		operation(step, (request == NONE ? RECEIVE : RECEIVE_WAIT) + (blocked ? BLOCKED : 0));
	if (request == NONE)
		FIELDS(receive.entry, tag_of(line), line->peer);
	else
		FIELDS(receive.entry, request);
	FIELDS(receive.exit, GREATER(line->bytes, 0), tag_of(line), line->peer);
	receive.exit.message = step->message->number;
	complete(out, step, receive);
}

static void put_done(struct paragraph *out, const struct export_step *step, int64_t request)
{
	void *send = map_find(&out->sends, (int64_t[]){step->node, request});
	if (!send)
		return;
	map_remove(&out->sends, send);
	bool blocked = out->calls[step->track].reserving && !call_type(step->line->name).nonblocking;
	struct picl_operation wait = operation(step, SEND_WAIT + (blocked ? BLOCKED : 0));
	FIELDS(wait.entry, request);
	complete(out, step, wait);
}

/* -1 stands for all nodes. */
static int64_t comm_number(const struct paragraph *out, const struct comm *comm)
{
	return !comm || comm->member_count == out->trace->node_count ? NONE : (int64_t)comm->number;
}

static void put_collective(struct paragraph *out, const struct export_step *step)
{
	const struct event *line = step->line;
	int64_t comm = comm_number(out, comms_find(out->comms, line->comm, &(struct comm){0})),
		given = GREATER(line->bytes, 0);
	int64_t got = attrs_number(line, ATTR_IN, given);
	bool root = line->peer == line->node;
	enum picl_event event = collective_events[collective_of(line)];
	struct picl_operation part = operation(step, event);
	if (event == BARRIER) {
		FIELDS(part.entry, comm);
	} else if (event == ALLREDUCE) {
		FIELDS(part.entry, given, comm);
	} else if (event == BROADCAST) {
		FIELDS(part.entry, root ? given : NONE, line->peer, comm);
		FIELDS(part.exit, root ? given : got);
	} else if (event == REDUCE) {
		FIELDS(part.entry, given, line->peer, comm);
		FIELDS(part.exit, root ? got : NONE);
	}
	start(out, step, part);
}

static void put_line(struct paragraph *out, const struct export_step *step)
{
	const struct event *line = step->line;
	int64_t request = attrs_number(line, ATTR_REQ, NONE);
	if (line->kind == KIND_SEND && trace_node(out->trace, line->peer))
		put_send(out, step, request);
	else if (line->kind == KIND_POST && (line->peer == NONE || trace_node(out->trace, line->peer)))
		put_post(out, step, request);
	else if (line->kind == KIND_RECV && step->message)
		put_receive(out, step, request);
	else if (line->kind == KIND_DONE)
		put_done(out, step, request);
	else if (line->kind == KIND_COLL)
		put_collective(out, step);
	else if (line->kind == KIND_IO && (line->bytes != NONE || call_type(line->name).class != CALL_FILE))
		start(out, step, operation(step, attrs_word(line, ATTR_OP) == word_of("read") ? READ : WRITE));
	else if (line->kind == KIND_MARK)
		picl_add(&out->picl, record(step, PICL_MARK, (int32_t)number_for(&out->regions, line->name, 0, NULL)));
}

static int put_step(void *context, const struct export_step *step)
{
	struct paragraph *out = context;
	if (step->type == STEP_NODE_START || step->type == STEP_NODE_END)
		picl_add(&out->picl, record(step, step->type == STEP_NODE_START ? PICL_ENTRY : PICL_EXIT, TRACING));
	else if (step->type == STEP_LINE)
		put_line(out, step);
	else
		cross(out, step);
	return picl_drain(&out->picl);
}

static void define_comms(const struct paragraph *out, struct sink *sink)
{
	struct buffer members = {0};
	for (uint64_t number = 0; number < comms_count(out->comms); number++) {
		struct comm comm = comms_at(out->comms, number);
		if (comm_number(out, &comm) == NONE)
			continue;
		sink_text(sink, "-202 -812 0.000000 -1 -1");
		SINK_INTEGERS(sink, (int64_t)comm.member_count + 1, 2, comm_number(out, &comm));
		comm_members(out->comms, &comm, &members);
		BUFFER_EACH (&members, struct member, member)
			SINK_INTEGERS(sink, member->node);
		sink_text(sink, "\n");
	}
	buffer_free(&members);
}

int paragraph_file(struct trace *trace, struct sink *sink)
{
	struct paragraph out = {trace, comms_of(trace), picl_on(sink), NULL, NUMBERING, SET_OF(int64_t[2])};
	if (!out.comms)
		return -1;
	out.calls = allocate(trace->track_count, sizeof *out.calls);
	define_comms(&out, sink);
	int result = picl_close(&out.picl, steps_walk(trace, STEPS_MATCHED, put_step, &out));
	free(out.calls);
	map_free(&out.regions);
	map_free(&out.sends);
	return result | comms_status(out.comms);
}
