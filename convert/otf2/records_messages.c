/* Records of messages, requests and collectives. */
#include "convert/otf2/records.h"
#include "filters/model/calls.h"

/* The request of a blocking operation. */
#define BLOCKING UINT64_MAX

static struct event request_line(const struct lines *lines, enum kind kind, uint64_t request)
{
	static _Thread_local struct event numbered;
	if (!numbered.attrs)
		attrs_set_number(&numbered, ATTR_REQ, 0);
	struct event line = lines_child(lines, kind);
	if (request != BLOCKING) {
		line.attrs = numbered.attrs;
		line.value_count = 1;
		line.values[0] = (int64_t)(request & INT64_MAX);
	}
	return line;
}

static void name_call_comm(struct lines *lines, const struct ident *comm)
{
	struct event *call = lines_call(lines);
	if (call && !call->comm)
		call->comm = comm;
}

/* False if the rank means nobody, as MPI_PROC_NULL does. */
static bool address(struct lines *lines, struct event *line, uint32_t rank, OTF2_CommRef comm, uint32_t tag,
		    uint64_t bytes)
{
	line->peer = ranks_peer(lines->ranks, comm, lines->node, rank);
	line->comm = ranks_comm(lines->ranks, comm, lines->node);
	line->tag = (int32_t)tag;
	line->bytes = record_bytes(bytes);
	if (line->peer == NONE)
		lines_leave_out(lines, "messages with no peer");
	return line->peer != NONE;
}

static void sent(struct lines *lines, OTF2_AttributeList *attributes, uint32_t rank, OTF2_CommRef comm, uint32_t tag,
		 uint64_t bytes, uint64_t request)
{
	struct event line = request_line(lines, KIND_SEND, request);
	if (!address(lines, &line, rank, comm, tag, bytes))
		return;
	if (!lines->all->own && call_type(line.name).synchronous)
		attrs_set_number(&line, ATTR_SYNC, 1);
	lines_take_attributes(lines, attributes, &line);
	name_call_comm(lines, line.comm);
	uint64_t number = lines_add_start(lines, &line);
	if (request != BLOCKING)
		lines_await(lines, AWAIT_REQUEST, request, number);
}

static void received(struct lines *lines, OTF2_AttributeList *attributes, uint32_t rank, OTF2_CommRef comm,
		     uint32_t tag, uint64_t bytes, uint64_t request)
{
	struct event line = request_line(lines, KIND_RECV, request);
	bool real = address(lines, &line, rank, comm, tag, bytes);
	struct event *post = request == BLOCKING ? NULL : lines_claim(lines, AWAIT_REQUEST, request);
	if (post && post->kind == KIND_POST && !lines->all->own) {
		post->kind = real ? KIND_POST : KINDS;
		post->peer = line.peer;
		post->tag = line.tag;
		post->comm = line.comm;
	}
	if (request == BLOCKING)
		name_call_comm(lines, line.comm);
	lines_take_attributes(lines, attributes, &line);
	if (real)
		lines_add_completion(lines, &line);
}

/* Starts a receive or a collective, of which OTF2 says nothing more until it ends. */
static void started(struct lines *lines, OTF2_AttributeList *attributes, enum kind kind, uint64_t request)
{
	struct event line = request_line(lines, kind, request);
	lines_take_attributes(lines, attributes, &line);
	uint64_t number = lines_add_start(lines, &line);
	if (request == BLOCKING)
		lines_await(lines, AWAIT_COLLECTIVE, nesting_depth(&lines->frames), number);
	else
		lines_await(lines, AWAIT_REQUEST, request, number);
}

static void done(struct lines *lines, OTF2_AttributeList *attributes, uint64_t request, bool cancelled)
{
	struct event *start = lines_claim(lines, AWAIT_REQUEST, request);
	if (start && cancelled && start->kind != KIND_POST && !lines->all->own)
		start->kind = KINDS;
	struct event line = request_line(lines, KIND_DONE, request);
	if (cancelled)
		attrs_set_number(&line, ATTR_CANCELLED, 1);
	lines_take_attributes(lines, attributes, &line);
	lines_add_completion(lines, &line);
}

static int32_t root_node(const struct lines *lines, OTF2_CommRef comm, uint32_t root)
{
	return root == OTF2_COLLECTIVE_ROOT_SELF ? lines->node : ranks_peer(lines->ranks, comm, lines->node, root);
}

static void collective_ended(struct lines *lines, OTF2_AttributeList *attributes, OTF2_CollectiveOp operation,
			     OTF2_CommRef comm, uint32_t root, uint64_t given, uint64_t got, uint64_t request)
{
	const struct ident *token = ranks_comm(lines->ranks, comm, lines->node);
	if (request == BLOCKING)
		name_call_comm(lines, token);
	struct event *line = request == BLOCKING ? lines_claim(lines, AWAIT_COLLECTIVE, nesting_depth(&lines->frames))
						 : lines_claim(lines, AWAIT_REQUEST, request);
	if (!line || line->kind != KIND_COLL) {
		lines_leave_out(lines, "collectives with no start");
	} else if (operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE) {
		line->kind = KINDS; /* making or freeing a communicator has only its call */
	} else if (!lines->all->own) {
		line->comm = token;
		line->peer = root_node(lines, comm, root);
		line->bytes = record_bytes(given);
		attrs_set_number(line, ATTR_IN, GREATER(record_bytes(got), 0));
	}
	if (request != BLOCKING)
		done(lines, attributes, request, false);
}

/* NOLINTBEGIN(misc-unused-parameters) */
#define MESSAGE uint32_t rank, OTF2_CommRef comm, uint32_t tag, uint64_t bytes
#define COLLECTIVE OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root, uint64_t given, uint64_t got
RECORD(MpiSend, (MESSAGE), sent(lines, attributes, rank, comm, tag, bytes, BLOCKING))
RECORD(MpiIsend, (MESSAGE, uint64_t request), sent(lines, attributes, rank, comm, tag, bytes, request))
RECORD(MpiRecv, (MESSAGE), received(lines, attributes, rank, comm, tag, bytes, BLOCKING))
RECORD(MpiIrecv, (MESSAGE, uint64_t request), received(lines, attributes, rank, comm, tag, bytes, request))
RECORD(MpiIrecvRequest, (uint64_t request), started(lines, attributes, KIND_POST, request))
RECORD(MpiIsendComplete, (uint64_t request), done(lines, attributes, request, false))
RECORD(MpiRequestCancelled, (uint64_t request), done(lines, attributes, request, true))
RECORD(MpiCollectiveBegin, (), started(lines, attributes, KIND_COLL, BLOCKING))
RECORD(MpiCollectiveEnd, (COLLECTIVE), collective_ended(lines, attributes, operation, comm, root, given, got, BLOCKING))
RECORD(NonBlockingCollectiveRequest, (uint64_t request), started(lines, attributes, KIND_COLL, request))
RECORD(NonBlockingCollectiveComplete, (COLLECTIVE, uint64_t request),
       collective_ended(lines, attributes, operation, comm, root, given, got, request))
/* NOLINTEND(misc-unused-parameters) */

void records_of_messages(OTF2_EvtReaderCallbacks *callbacks)
{
	TAKE(MpiSend), TAKE(MpiIsend), TAKE(MpiRecv), TAKE(MpiIrecv), TAKE(MpiIrecvRequest), TAKE(MpiIsendComplete);
	TAKE(MpiRequestCancelled), TAKE(MpiCollectiveBegin), TAKE(MpiCollectiveEnd);
	TAKE(NonBlockingCollectiveRequest), TAKE(NonBlockingCollectiveComplete);
}
