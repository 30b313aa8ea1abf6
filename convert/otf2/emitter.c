#include "convert/otf2/emitter.h"

#include <string.h>

#include "filters/model/calls.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/sample.h"

/* What each record's writer starts with. */
#define AT(step) emitter->writer, emitter->attributes, (OTF2_TimeStamp)(step)->time

/* Something that needs a second record: when its request is done, or when the call at some depth returns. */
struct rma_operation {
	struct {
		int64_t by_request, number;
	} key;
	struct event line;
	uint64_t transfer;
};

struct emitter emitter_on(struct catalog *catalog)
{
	return (struct emitter){catalog, NULL, must_alloc(OTF2_AttributeList_New()), MAP_OF(struct rma_operation),
				.issued = NOTHING_ISSUED};
}

void emitter_free(struct emitter *emitter)
{
	OTF2_AttributeList_Delete(emitter->attributes);
	buffer_free(&emitter->forks);
	map_free(&emitter->operations);
	issued_free(&emitter->issued);
}

void emitter_turn(struct emitter *emitter, OTF2_EvtWriter *writer)
{
	emitter->writer = writer;
	emitter->sampled = NULL;
	emitter->forks.length = 0;
	map_free(&emitter->operations);
	issued_free(&emitter->issued);
}

/* What a reader knows of a record before it looks at it: the name and site of the call or region around it. */
static struct event surroundings(const struct export_step *step)
{
	struct event read = event_blank(KIND_CALL, step->node, step->time);
	const struct open_slice *slice = step->slice;
	while (slice && slice->line.kind == KIND_FLUSH)
		slice = slice->depth ? slice - 1 : NULL;
	if (slice) {
		read.name = slice->line.name;
		read.site = slice->line.site;
	}
	return read;
}

/* A node's place among all, or OTF2_UNDEFINED_UINT32 if the trace does not hold it. */
static uint32_t rank_of(const struct emitter *emitter, int32_t number)
{
	const struct node *node = trace_node(emitter->catalog->trace, number);
	return node ? (uint32_t)(node - emitter->catalog->trace->nodes) : OTF2_UNDEFINED_UINT32;
}

static const struct comm *comm_of(const struct emitter *emitter, const struct event *line)
{
	const struct comm *comm = catalog_comm(emitter->catalog, line->comm);
	return comm && comm->name && comm->name != emitter->catalog->world_name ? comm : NULL;
}

static void begin_request(struct emitter *emitter, const struct event *line, int64_t request)
{
	((struct rma_operation *)map_get(&emitter->operations, (int64_t[]){true, request}))->line = *line;
}

static bool put_message(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	const struct event *line = step->line;
	const struct comm *comm = comm_of(emitter, line);
	uint32_t rank = rank_of(emitter, line->peer), tag = line->tag == (int32_t)line->tag ? (uint32_t)line->tag : 0;
	if (!comm || rank == OTF2_UNDEFINED_UINT32)
		return false;
	struct event read = surroundings(step);
	read.peer = line->peer;
	read.tag = (int32_t)tag;
	read.bytes = GREATER(line->bytes, 0);
	read.comm = comm->name;
	emitter_describe(emitter, line, &read, CARRIED(request < 0 ? NULL : "req"));
	bool sends = line->kind == KIND_SEND;
	if (request < 0)
		(sends ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(AT(step), rank, comm->number, tag,
									  read.bytes);
	else
		(sends ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(AT(step), rank, comm->number, tag,
									    read.bytes, request);
	if (sends && request >= 0)
		begin_request(emitter, line, request);
	return true;
}

static bool put_post(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	if (request < 0)
		return false;
	struct event read = surroundings(step);
	emitter_describe(emitter, step->line, &read, CARRIED("req"));
	OTF2_EvtWriter_MpiIrecvRequest(AT(step), request);
	return true;
}

/* On an inter-communicator only the other group names the root by its rank. */
static uint32_t root_of(const struct emitter *emitter, const struct event *line)
{
	if (!comm_of(emitter, line)->inter || !collective_has_root(collective_of(line)))
		return rank_of(emitter, line->peer);
	if (line->peer == NONE)
		return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
	return line->peer == line->node ? OTF2_COLLECTIVE_ROOT_SELF : rank_of(emitter, line->peer);
}

/* What the record at a collective's end says. */
#define COLLECTIVE(line) \
	(OTF2_CollectiveOp) collective_of(line), comm_of(emitter, line)->number, root_of(emitter, line), \
		GREATER((line)->bytes, 0), GREATER(attrs_number(line, ATTR_IN, 0), 0)

static bool put_done(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	struct rma_operation *begun = map_find(&emitter->operations, (int64_t[]){true, request});
	bool cancelled = request >= 0 && attrs_number(step->line, ATTR_CANCELLED, 0) == 1;
	if (issued_take_done(&emitter->issued, emitter->writer, step))
		return false;
	if (!begun && !cancelled)
		return false;
	struct event read = surroundings(step);
	emitter_describe(emitter, step->line, &read, CARRIED("req", cancelled ? "cancelled" : NULL));
	if (cancelled)
		OTF2_EvtWriter_MpiRequestCancelled(AT(step), request);
	else if (begun->line.kind == KIND_SEND)
		OTF2_EvtWriter_MpiIsendComplete(AT(step), request);
	else
		OTF2_EvtWriter_NonBlockingCollectiveComplete(AT(step), COLLECTIVE(&begun->line), request);
	if (begun)
		map_remove(&emitter->operations, begun);
	return true;
}

static OTF2_IoHandleRef file_of(const struct emitter *emitter, const struct event *line)
{
	return catalog_file(emitter->catalog, line);
}

static OTF2_RmaWinRef window_of(const struct emitter *emitter, const struct event *line, const struct comm **comm)
{
	*comm = comm_of(emitter, line);
	return catalog_window(emitter->catalog, attrs_ident(line, ATTR_WIN), comm);
}

static void end_operation(struct emitter *emitter, const struct export_step *step,
			  const struct rma_operation *operation)
{
	const struct event *line = &operation->line;
	const struct comm *comm;
	if (line->kind == KIND_COLL)
		OTF2_EvtWriter_MpiCollectiveEnd(AT(step), COLLECTIVE(line));
	else if (line->kind == KIND_IO)
		OTF2_EvtWriter_IoOperationComplete(AT(step), file_of(emitter, line), GREATER(line->bytes, 0),
						   operation->transfer);
	else
		OTF2_EvtWriter_RmaOpCompleteBlocking(AT(step), window_of(emitter, line, &comm), operation->transfer);
}

static void end_call_operation(struct emitter *emitter, const struct export_step *step)
{
	struct rma_operation *begun =
		step->slice ? map_find(&emitter->operations, (int64_t[]){false, (int64_t)step->slice->depth}) : NULL;
	if (begun) {
		end_operation(emitter, step, begun);
		map_remove(&emitter->operations, begun);
	}
}

/* An operation lasts until its call returns, or begins another. Outside a call it takes no time. */
static void begin_call_operation(struct emitter *emitter, const struct export_step *step)
{
	struct rma_operation operation = {.line = *step->line, .transfer = emitter->transfers++};
	if (step->slice && step->slice->line.kind == KIND_CALL) {
		operation.key.number = (int64_t)step->slice->depth;
		*(struct rma_operation *)map_get(&emitter->operations, &operation.key) = operation;
	} else {
		end_operation(emitter, step, &operation);
	}
}

static bool put_collective(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	if (!comm_of(emitter, step->line))
		return false;
	end_call_operation(emitter, step);
	struct event read = surroundings(step);
	emitter_describe(emitter, step->line, &read, CARRIED(request < 0 ? NULL : "req"));
	if (request < 0) {
		OTF2_EvtWriter_MpiCollectiveBegin(AT(step));
		begin_call_operation(emitter, step);
	} else {
		OTF2_EvtWriter_NonBlockingCollectiveRequest(AT(step), request);
		begin_request(emitter, step->line, request);
	}
	return true;
}

static bool outlasts_call(const struct event *line, int64_t request)
{
	return request >= 0 || call_type(line->name).nonblocking;
}

static void follow_transfer(struct emitter *emitter, const struct export_step *step, int64_t request, uint32_t handle)
{
	const struct event *line = step->line;
	if (!outlasts_call(line, request)) {
		begin_call_operation(emitter, step);
		return;
	}
	if (line->kind == KIND_IO)
		OTF2_EvtWriter_IoOperationIssued(AT(step), handle, emitter->transfers);
	const struct ident *object = attrs_ident(line, line->kind == KIND_IO ? "file" : "win");
	issued_add(&emitter->issued, &(struct issued_transfer){request, emitter->transfers++, handle, line->kind,
							       line->peer, GREATER(line->bytes, 0), object});
}

static OTF2_RmaAtomicType atomic_type(const struct event *line)
{
	enum call_operation operation = call_type(line->name).operation;
	if (operation == OP_COMPARE_AND_SWAP)
		return OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
	bool fetches = operation == OP_FETCH_AND_ACCUMULATE;
	return fetches ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
}

static bool put_transfer(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	const struct event *line = step->line;
	uint32_t rank = rank_of(emitter, line->peer);
	if (!comm_of(emitter, line) || rank == OTF2_UNDEFINED_UINT32)
		return false;
	end_call_operation(emitter, step);
	const struct comm *comm;
	OTF2_RmaWinRef window = window_of(emitter, line, &comm);
	struct event read = surroundings(step);
	read.peer = line->peer;
	read.bytes = GREATER(line->bytes, 0);
	read.comm = comm->name;
	emitter_describe(emitter, line, &read, CARRIED("win"));
	OTF2_RmaAtomicType type = line->kind == KIND_ACC ? atomic_type(line) : 0;
	if (line->kind == KIND_ACC)
		OTF2_EvtWriter_RmaAtomic(AT(step), window, rank, type, read.bytes,
					 type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE ? 0 : read.bytes, emitter->transfers);
	else
		(line->kind == KIND_PUT ? OTF2_EvtWriter_RmaPut : OTF2_EvtWriter_RmaGet)(
			AT(step), window, rank, read.bytes, emitter->transfers);
	follow_transfer(emitter, step, request, window);
	return true;
}

static bool put_io(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	const struct event *line = step->line;
	const struct word *direction = attrs_word(line, ATTR_OP);
	bool reads = direction == word_of("read"),
	     flushes = direction == word_of("sync") || direction == word_of("flush");
	if (!reads && !flushes && direction != word_of("write"))
		return false;
	end_call_operation(emitter, step);
	struct event read = surroundings(step);
	read.bytes = GREATER(line->bytes, 0);
	emitter_describe(emitter, line, &read, CARRIED("file", direction == word_of("flush") ? NULL : "op"));
	OTF2_EvtWriter_IoOperationBegin(AT(step), file_of(emitter, line),
					flushes ? OTF2_IO_OPERATION_MODE_FLUSH
					: reads ? OTF2_IO_OPERATION_MODE_READ
						: OTF2_IO_OPERATION_MODE_WRITE,
					outlasts_call(line, request) ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING
								     : OTF2_IO_OPERATION_FLAG_NONE,
					read.bytes, emitter->transfers);
	follow_transfer(emitter, step, request, file_of(emitter, line));
	return true;
}

/* A line of counters, or of one value, is a metric if it holds integers and nothing else. */
static bool put_count(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	(void)request;
	const struct event *line = step->line;
	bool counters = line->name == word_of("counters");
	const struct word *names[EVENT_VALUES];
	OTF2_Type types[EVENT_VALUES];
	OTF2_MetricValue values[EVENT_VALUES];
	size_t count = 0;
	for (struct attr attr = {0}; attrs_next(line, &attr); count++) {
		const struct word *key = word_intern(attr.key, attr.key_length);
		if (attr.token || count == (counters ? EVENT_VALUES : 1) || !key || strchr(key->text, '\\') ||
		    (!counters && key != word_of("value")))
			return false;
		names[count] = counters ? key : line->name;
		types[count] = OTF2_TYPE_INT64;
		values[count].signed_int = attr.number;
	}
	if (!count)
		return false;
	struct event read = event_blank(KIND_COUNT, step->node, step->time);
	read.name = line->name;
	emitter_describe(emitter, line, &read, NULL);
	OTF2_EvtWriter_Metric(AT(step), catalog_metric(emitter->catalog, line, names, count), count, types, values);
	return true;
}

/* One more than the frames that are new since the previous sample. A routine that has only moved on is not new. */
static uint32_t unwind_distance(const struct stack_frame *before, const struct stack_frame *now)
{
	for (uint32_t distance = 1;; distance++, now = now->caller) {
		while (before && now && before->depth > now->depth)
			before = before->caller;
		if (!now || (before && before->caller == now->caller && before->routine == now->routine))
			return distance;
	}
}

/* A sample without a path would be read back with one, so it stays a parameter. */
static bool put_sample(struct emitter *emitter, const struct export_step *step, int64_t request)
{
	(void)request;
	const struct event *line = step->line;
	if (!path_of(emitter->catalog->paths, line))
		return false;
	const struct stack_frame *stack = stack_of_line(emitter->catalog->paths, line);
	int64_t period = sample_time(line);
	OTF2_InterruptGeneratorRef timer = catalog_timer(emitter->catalog, &period);
	struct event read = event_blank(KIND_SAMPLE, step->node, step->time);
	read.name = stack->routine;
	read.site = stack->flags & FRAME_CALL ? stack->caller->site : stack->site;
	const struct word *names = attrs_word(line, ATTR_STACK);
	if (names != stack_names(stack))
		emitter_add_word(emitter, OWN_PREFIX "stack", names);
	if (period && !attrs_has(line, ATTR_PERIOD))
		emitter_add_word(emitter, OWN_PREFIX "period", NULL);
	bool timed = period && period == attrs_number(line, ATTR_PERIOD, 0);
	emitter_describe(emitter, line, &read, CARRIED(ATTR_STACK, ATTR_CALL, timed ? ATTR_PERIOD : NULL));
	OTF2_EvtWriter_CallingContextSample(AT(step), catalog_context(emitter->catalog, stack),
					    unwind_distance(emitter->sampled, stack), timer);
	emitter->sampled = stack;
	return true;
}

static void put_line(struct emitter *emitter, const struct export_step *step)
{
	static bool (*const writers[KINDS])(struct emitter *, const struct export_step *, int64_t request) = {
		[KIND_SEND] = put_message, [KIND_RECV] = put_message,	 [KIND_POST] = put_post,
		[KIND_DONE] = put_done,	   [KIND_COLL] = put_collective, [KIND_PUT] = put_transfer,
		[KIND_GET] = put_transfer, [KIND_ACC] = put_transfer,	 [KIND_IO] = put_io,
		[KIND_COUNT] = put_count,  [KIND_SAMPLE] = put_sample,
	};
	const struct event *line = step->line;
	if (writers[line->kind] && writers[line->kind](emitter, step, attrs_number(line, ATTR_REQ, NONE)))
		return;
	struct event read = event_blank(line->kind, step->node, step->time);
	read.name = line->name;
	emitter_describe(emitter, line, &read, CARRIED(NULL));
	OTF2_ParameterRef parameter = catalog_parameter(emitter->catalog, line->kind);
	OTF2_EvtWriter_ParameterString(AT(step), parameter, catalog_string(emitter->catalog, line->name));
}

static void put_fork(struct emitter *emitter, const struct export_step *step)
{
	*BUFFER_PUSH(&emitter->forks, int64_t) = attrs_number(step->line, ATTR_TEAM, NONE);
	OTF2_EvtWriter_ThreadFork(AT(step), OTF2_PARADIGM_OPENMP, (uint32_t)attrs_number(step->line, ATTR_SIZE, 1));
}

static void put_join(struct emitter *emitter, const struct export_step *step)
{
	size_t count = BUFFER_COUNT(&emitter->forks, int64_t);
	if (!count ||
	    BUFFER_ITEMS(&emitter->forks, int64_t)[count - 1] != attrs_number(&step->slice->line, ATTR_TEAM, NONE))
		return;
	emitter->forks.length -= sizeof(int64_t);
	OTF2_EvtWriter_ThreadJoin(AT(step), OTF2_PARADIGM_OPENMP);
}

static void put_begin(struct emitter *emitter, const struct export_step *step)
{
	const struct event *line = step->line;
	if (line->kind == KIND_CALL && call_type(line->name).class == CALL_THREAD_FORK)
		put_fork(emitter, step);
	struct event read = event_blank(line->kind, step->node, step->time);
	read.name = line->kind == KIND_FLUSH ? word_of("flush") : line->name;
	read.dur = line->kind == KIND_ENTER ? 0 : line->dur;
	emitter_describe(emitter, line, &read, CARRIED(NULL));
	if (line->kind == KIND_FLUSH)
		OTF2_EvtWriter_BufferFlush(AT(step), (OTF2_TimeStamp)event_end(line));
	else
		OTF2_EvtWriter_Enter(AT(step), catalog_region(emitter->catalog, line));
}

static void put_end(struct emitter *emitter, const struct export_step *step)
{
	const struct event *begin = &step->slice->line;
	end_call_operation(emitter, step);
	issued_take_end(&emitter->issued, emitter->writer, step);
	struct event read = surroundings(step);
	read.dur = step->time - begin->time;
	if (step->line)
		emitter_describe(emitter, step->line, &read, CARRIED(NULL));
	else if (begin->kind == KIND_ENTER)
		emitter_add_number(emitter, column_attributes[COLUMN_IMPLIED], 1);
	else if (begin->dur != read.dur)
		emitter_add_number(emitter, column_attributes[COLUMN_DUR], begin->dur);
	OTF2_EvtWriter_Leave(AT(step), catalog_region(emitter->catalog, begin));
	if (begin->kind == KIND_CALL && call_type(begin->name).class == CALL_THREAD_CLOSE)
		put_join(emitter, step);
}

void emitter_step(struct emitter *emitter, const struct export_step *step)
{
	if (step->type == STEP_BEGIN)
		put_begin(emitter, step);
	else if (step->type == STEP_LINE)
		put_line(emitter, step);
	else if (step->slice->line.kind != KIND_FLUSH)
		put_end(emitter, step);
}
