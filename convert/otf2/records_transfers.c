/* Records of windows, one-sided transfers and files. */
#include "convert/otf2/records.h"
#include "filters/model/calls.h"

#define NO_RANK OTF2_UNDEFINED_UINT32

/* Gives a line the window, its communicator, and the node of a rank in it. */
static void on_window(const struct lines *lines, struct event *line, OTF2_RmaWinRef id, uint32_t rank)
{
	const struct definition *window = defined(lines->all, DEFINED_WINDOW, id);
	if (!line || !window)
		return;
	attrs_set_word(line, ATTR_WIN, window->word);
	line->comm = ranks_comm(lines->ranks, window->parent, lines->node);
	if (rank != NO_RANK)
		line->peer = ranks_peer(lines->ranks, window->parent, lines->node, rank);
}

/* For a record that only says more of its call. */
static struct event *window_call(struct lines *lines, OTF2_RmaWinRef window, uint32_t rank)
{
	struct event *call = lines_call(lines);
	if (!call && !lines->all->own)
		lines_leave_out(lines, "window records outside calls");
	on_window(lines, call, window, rank);
	return call;
}

static void locked(struct lines *lines, OTF2_RmaWinRef window, uint32_t rank, OTF2_LockType type)
{
	struct event *call = window_call(lines, window, rank);
	if (call)
		attrs_set_word(call, ATTR_LOCK, word_of(type == OTF2_LOCK_SHARED ? "shared" : "exclusive"));
}

static struct event window_definition(const struct lines *lines, const char *name, OTF2_RmaWinRef window)
{
	struct event line = event_blank(KIND_DEF, lines->node, lines->now);
	line.name = word_of(name);
	on_window(lines, &line, window, NO_RANK);
	return line;
}

static void window_made(struct lines *lines, OTF2_RmaWinRef window)
{
	struct event line = window_definition(lines, "window", window);
	if (!lines->all->own)
		lines_add_completion(lines, &line);
}

static void group_synchronized(struct lines *lines, OTF2_RmaWinRef window, OTF2_GroupRef id)
{
	const struct event *call = window_call(lines, window, NO_RANK);
	bool access = call && call_type(call->name).class == CALL_WIN_START;
	const struct definition *group = defined(lines->all, DEFINED_GROUP, id);
	if (!group || !call || !(access || call_type(call->name).class == CALL_WIN_POST))
		return;
	struct event line = window_definition(lines, access ? "access" : "exposure", window);
	for (size_t i = 0; i < BUFFER_COUNT(&group->members, uint64_t); i++) {
		line.peer = ranks_member(lines->ranks, group, i);
		lines_add_start(lines, &line);
	}
}

static void transferred(struct lines *lines, OTF2_AttributeList *attributes, enum kind kind, OTF2_RmaWinRef window,
			uint32_t rank, uint64_t bytes)
{
	struct event line = lines_child(lines, kind);
	line.bytes = record_bytes(bytes);
	on_window(lines, &line, window, rank);
	on_window(lines, lines_call(lines), window, NO_RANK);
	lines_take_attributes(lines, attributes, &line);
	lines_add_start(lines, &line);
}

/* The call that completes a transfer synchronizes its window, unless it is the transfer's own or a wait. */
static void completed(struct lines *lines, OTF2_RmaWinRef window)
{
	struct event *call = lines_call(lines);
	if (call && call_synchronizes_window(call_type(call->name)))
		on_window(lines, call, window, NO_RANK);
}

/* Operations are told apart only within a handle. As the number of a request, this stays clear of those of messages. */
static int64_t operation_id(OTF2_IoHandleRef handle, uint64_t id)
{
	return (int64_t)((id ^ ((uint64_t)handle + 1) << 32) & INT64_MAX);
}

static void io_began(struct lines *lines, OTF2_AttributeList *attributes, OTF2_IoHandleRef handle,
		     OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags, uint64_t bytes, uint64_t id)
{
	struct event line = lines_child(lines, KIND_IO);
	line.bytes = record_bytes(bytes);
	if ((flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) && !lines->all->own)
		attrs_set_number(&line, ATTR_REQ, operation_id(handle, id));
	attrs_set_word(&line, ATTR_FILE, defined_word(lines->all, DEFINED_HANDLE, handle));
	attrs_set_word(&line, ATTR_OP,
		       word_of(mode == OTF2_IO_OPERATION_MODE_READ    ? "read"
			       : mode == OTF2_IO_OPERATION_MODE_WRITE ? "write"
								      : "sync"));
	lines_take_attributes(lines, attributes, &line);
	uint64_t number = lines_add_start(lines, &line);
	if (!lines->all->own)
		lines_await(lines, AWAIT_IO, operation_id(handle, id), number);
}

static void io_ended(struct lines *lines, OTF2_IoHandleRef handle, uint64_t bytes, uint64_t id, bool cancelled)
{
	struct event *line = lines_claim(lines, AWAIT_IO, operation_id(handle, id));
	if (!line)
		return;
	line->bytes = GREATER(record_bytes(bytes), 0);
	if (!attrs_has(line, ATTR_REQ))
		return;
	struct event done = lines_child(lines, KIND_DONE);
	attrs_set_number(&done, ATTR_REQ, operation_id(handle, id));
	if (cancelled)
		attrs_set_number(&done, ATTR_CANCELLED, 1);
	lines_add_completion(lines, &done);
}

/* NOLINTBEGIN(misc-unused-parameters) */
#define TARGET OTF2_RmaWinRef window, uint32_t rank
RECORD(RmaWinCreate, (OTF2_RmaWinRef window), window_made(lines, window))
RECORD(RmaWinDestroy, (OTF2_RmaWinRef window), window_call(lines, window, NO_RANK))
RECORD(RmaCollectiveBegin, (), (void)0)
RECORD(RmaCollectiveEnd,
       (OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, uint32_t root, uint64_t given,
	uint64_t got),
       window_call(lines, window, NO_RANK))
RECORD(RmaGroupSync, (OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, OTF2_GroupRef group),
       group_synchronized(lines, window, group))
RECORD(RmaRequestLock, (TARGET, uint64_t lock, OTF2_LockType type), locked(lines, window, rank, type))
RECORD(RmaAcquireLock, (TARGET, uint64_t lock, OTF2_LockType type), locked(lines, window, rank, type))
RECORD(RmaTryLock, (TARGET, uint64_t lock, OTF2_LockType type), window_call(lines, window, rank))
RECORD(RmaReleaseLock, (TARGET, uint64_t lock), window_call(lines, window, rank))
RECORD(RmaSync, (TARGET, OTF2_RmaSyncType type), window_call(lines, window, rank))
RECORD(RmaPut, (TARGET, uint64_t bytes, uint64_t id), transferred(lines, attributes, KIND_PUT, window, rank, bytes))
RECORD(RmaGet, (TARGET, uint64_t bytes, uint64_t id), transferred(lines, attributes, KIND_GET, window, rank, bytes))
RECORD(RmaAtomic, (TARGET, OTF2_RmaAtomicType type, uint64_t given, uint64_t got, uint64_t id),
       transferred(lines, attributes, KIND_ACC, window, rank, given))
RECORD(RmaOpCompleteBlocking, (OTF2_RmaWinRef window, uint64_t id), completed(lines, window))
RECORD(RmaOpCompleteNonBlocking, (OTF2_RmaWinRef window, uint64_t id), completed(lines, window))
RECORD(RmaOpCompleteRemote, (OTF2_RmaWinRef window, uint64_t id), completed(lines, window))
RECORD(IoOperationIssued, (OTF2_IoHandleRef handle, uint64_t id), (void)0)
RECORD(IoOperationBegin,
       (OTF2_IoHandleRef handle, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags, uint64_t bytes, uint64_t id),
       io_began(lines, attributes, handle, mode, flags, bytes, id))
RECORD(IoOperationComplete, (OTF2_IoHandleRef handle, uint64_t bytes, uint64_t id),
       io_ended(lines, handle, bytes, id, false))
RECORD(IoOperationCancelled, (OTF2_IoHandleRef handle, uint64_t id), io_ended(lines, handle, 0, id, true))
/* NOLINTEND(misc-unused-parameters) */

void records_of_transfers(OTF2_EvtReaderCallbacks *callbacks)
{
	TAKE(RmaWinCreate), TAKE(RmaWinDestroy), TAKE(RmaCollectiveBegin), TAKE(RmaCollectiveEnd), TAKE(RmaGroupSync);
	TAKE(RmaRequestLock), TAKE(RmaAcquireLock), TAKE(RmaTryLock), TAKE(RmaReleaseLock), TAKE(RmaSync);
	TAKE(RmaPut), TAKE(RmaGet), TAKE(RmaAtomic);
	TAKE(RmaOpCompleteBlocking), TAKE(RmaOpCompleteNonBlocking), TAKE(RmaOpCompleteRemote);
	TAKE(IoOperationBegin), TAKE(IoOperationIssued), TAKE(IoOperationComplete), TAKE(IoOperationCancelled);
}
