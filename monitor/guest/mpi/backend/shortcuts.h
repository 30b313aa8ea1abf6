/* Wrappers that take the short way of core/shortcut.h for plain messages: those of a predefined type, to or from a
 * rank, under handles that this thread has lately used. For any other they go on to the wrapper from calls.table,
 * with nothing changed. For backend.c alone. */
#pragma once

#include "monitor/guest/core/shortcut.h"
#include "monitor/guest/mpi/backend/pending.h"
#include "monitor/guest/mpi/backend/waits.h"
#include "monitor/guest/stacks/callers.h"

_Static_assert((int)WAIT_FEW < SHORTCUT_LINES_MAX, "a wait has a line for each request");

enum { BASIS_BITS = 3 };

/* What a message needs of its type and its communicator. Each thread keeps its latest. */
static PER_THREAD struct message_basis {
	_Alignas(64) uintptr_t type;
	uintptr_t handle;
	uint64_t generation;
	struct mpi_comm *comm; /* NULL unless the messages are plain */
	int64_t size;
	const int32_t *numbers;
	unsigned peer_count;
} bases[1 << BASIS_BITS];

static __attribute__((noinline, cold)) void learn_basis(struct message_basis *basis, uintptr_t type, uintptr_t handle)
{
	*basis = (struct message_basis){type, handle,
					.generation = __atomic_load_n(&handles_generation, __ATOMIC_ACQUIRE)};
	const struct handle_info *known = handle_find(HANDLE_TYPE, type);
	if (!known || known->label)
		return;
	basis->size = known->size;
	if (!(known = handle_find(HANDLE_COMM, handle)) || !(basis->comm = known->comm))
		return;
	basis->numbers = basis->comm->numbers;
	basis->peer_count = (unsigned)comm_peer_count(basis->comm);
}

/* As `sending` and `receiving`. False unless the message is plain. */
ALWAYS_INLINE bool is_plain(struct transfer *transfer, enum kind kind, int count, MPI_Datatype type, int rank, int tag,
			    MPI_Comm handle)
{
	struct message_basis *basis =
		&bases[(uint32_t)(HANDLE(type) + HANDLE(handle)) * 0x9e3779b9U >> (32 - BASIS_BITS)];
	__asm__("" : "+r"(basis)); /* or GCC works a thread's address out anew for each member */
	if (UNLIKELY(basis->type != HANDLE(type) || basis->handle != HANDLE(handle) ||
		     basis->generation != __atomic_load_n(&handles_generation, __ATOMIC_ACQUIRE))) {
		learn_basis(basis, HANDLE(type), HANDLE(handle));
		return false;
	}
	*transfer = transfer_of(kind, basis->comm);
	transfer->tag = kind == KIND_POST && tag == MPI_ANY_TAG ? LINE_NO_TAG : tag;
	transfer->bytes = kind == KIND_POST ? NONE : count * basis->size;
	if (UNLIKELY((unsigned)rank >= basis->peer_count))
		return kind == KIND_POST && rank == MPI_ANY_SOURCE && basis->comm;
	transfer->peer = basis->numbers ? __atomic_load_n(&basis->numbers[rank], __ATOMIC_RELAXED) - 1 : rank;
	return LIKELY((transfer->peer | count) >= 0);
}

ALWAYS_INLINE struct shortcut enter_shortly(struct live_track *track, enum function function)
{
	return shortcut_enter(track, mpi_labels + function, call_site_inline(track, latest_entry.caller));
}

/* As transfer_begin does to the call's own line. */
ALWAYS_INLINE void block_for(const struct shortcut *way, const struct transfer *transfer)
{
	way->line->comm = transfer->comm->label;
	way->line->peer = transfer->peer;
	way->line->tag = transfer->tag;
}

ALWAYS_INLINE struct line *add_message(struct shortcut *way, struct transfer message)
{
	uint32_t comm = message.comm->label;
	struct line *line = shortcut_line(way, message.kind);
	line->bytes = message.bytes;
	line->peer = message.peer;
	line->tag = message.tag;
	line->comm = comm;
	return line;
}

ALWAYS_INLINE void name_request(struct line *line, int64_t number)
{
	memcpy(line->pairs.keys, (uint16_t[EVENT_VALUES]){KEY_REQ}, sizeof line->pairs.keys);
	line->pairs.values[0] = number;
}

ALWAYS_INLINE struct line *add_received(struct shortcut *way, struct mpi_comm *comm, int32_t peer,
					const MPI_Status *status)
{
	peer = LIKELY(peer != NONE) ? peer : comm_peer(comm, status->MPI_SOURCE);
	return add_message(way,
			   (struct transfer){KIND_RECV, peer, status->MPI_TAG, comm, .bytes = status_bytes(status)});
}

/* The long way's ends, for a call that met with something unusual. They give the result. */

static __attribute__((noinline, cold)) int end_send(struct call *call, int result)
{
	mpi_return(call, result);
	call_finish(call);
	return result;
}

static __attribute__((noinline, cold)) int end_receive(struct call *call, int result, struct mpi_comm *comm,
						       const MPI_Status *status)
{
	struct transfer in = {KIND_POST, call->line->peer, call->line->tag, comm, .bytes = NONE};
	mpi_return(call, result);
	receive_end(call, &in, status, result);
	call_finish(call);
	return result;
}

static __attribute__((noinline, cold)) int end_start(struct call *call, int result, struct mpi_request *request,
						     const MPI_Request *handle)
{
	mpi_return(call, result);
	request_keep(request, result ? NULL : handle);
	call_finish(call);
	return result;
}

static __attribute__((noinline, cold)) int end_wait(struct call *call, int result, struct mpi_request *const *requests,
						    int count, const MPI_Request *handles, MPI_Status *statuses)
{
	struct mpi_wait wait;
	wait_of_few(&wait, count, handles, statuses);
	wait.shown = true;
	for (int i = 0; i < count; i++)
		wait.awaited[i] = (struct awaited){MPI_REQUEST_NULL, requests[i]};
	mpi_return(call, result);
	wait_end(&wait, call, result, count, NULL);
	call_finish(call);
	return result;
}

static int short_Send(const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm)
{
	struct live_track *track = shortcut_track();
	struct transfer out;
	if (!track || !is_plain(&out, KIND_SEND, count, type, rank, tag, comm))
		return wrap_Send(buffer, count, type, rank, tag, comm);
	struct shortcut way = enter_shortly(track, F_Send);
	block_for(&way, &out);
	add_message(&way, out);
	shortcut_run(&way);
	int result = REAL(Send)(buffer, count, type, rank, tag, comm);
	if (UNLIKELY(result) || !shortcut_return(&way))
		return end_send(way.call, result);
	shortcut_finish(&way);
	return MPI_SUCCESS;
}

ALWAYS_INLINE int finish_receive(struct shortcut *way, int result, struct mpi_comm *comm, const MPI_Status *status)
{
	if (UNLIKELY(result) || !shortcut_return(way))
		return end_receive(way->call, result, comm, status);
	add_received(way, comm, way->line->peer, status);
	shortcut_finish(way);
	return MPI_SUCCESS;
}

static int short_Recv(void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Status *status)
{
	struct live_track *track = shortcut_track();
	struct transfer in;
	if (!track || !is_plain(&in, KIND_POST, count, type, rank, tag, comm))
		return wrap_Recv(buffer, count, type, rank, tag, comm, status);
	struct shortcut way = enter_shortly(track, F_Recv);
	block_for(&way, &in);
	shortcut_run(&way);
	MPI_Status own_status;
	status = status == MPI_STATUS_IGNORE ? &own_status : status;
	return finish_receive(&way, REAL(Recv)(buffer, count, type, rank, tag, comm, status), in.comm, status);
}

static int short_Sendrecv(const void *sent, int count, MPI_Datatype type, int to, int tag, void *received, int in_count,
			  MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
	struct live_track *track = shortcut_track();
	struct transfer out, in;
	if (!track || !is_plain(&out, KIND_SEND, count, type, to, tag, comm) ||
	    !is_plain(&in, KIND_POST, in_count, in_type, from, in_tag, comm))
		return wrap_Sendrecv(sent, count, type, to, tag, received, in_count, in_type, from, in_tag, comm,
				     status);
	struct shortcut way = enter_shortly(track, F_Sendrecv);
	block_for(&way, &in);
	add_message(&way, out);
	shortcut_run(&way);
	MPI_Status own_status;
	status = status == MPI_STATUS_IGNORE ? &own_status : status;
	int result =
		REAL(Sendrecv)(sent, count, type, to, tag, received, in_count, in_type, from, in_tag, comm, status);
	return finish_receive(&way, result, in.comm, status);
}

ALWAYS_INLINE struct live_track *track_for_request(void)
{
	return LIKELY(!mpi_threaded && spare_requests.first) ? shortcut_track() : NULL;
}

/* As request_new. */
ALWAYS_INLINE struct mpi_request *plain_request(struct transfer message)
{
	struct mpi_request *request = request_spare();
	request->transfer.kind = message.kind;
	request->transfer.peer = message.peer;
	request->transfer.tag = message.tag;
	request->transfer.comm = message.comm;
	request->transfer.bytes = message.bytes;
	request->active = request->plain = true;
	message.comm->holders++;
	return request;
}

/* As request_first_start, and then runs the call. Only a send's line is ever taken back. */
ALWAYS_INLINE void run_start(struct shortcut *way, struct mpi_request *request, struct transfer message)
{
	if (message.kind == KIND_SEND) {
		request->ordinal = way->ordinal + way->count;
		request->thread = way->track->thread;
	}
	way->line->comm = message.comm->label;
	name_request(add_message(way, message), request->number = ++latest_request_number);
	shortcut_run(way);
}

ALWAYS_INLINE int finish_start(struct shortcut *way, int result, struct mpi_request *request, const MPI_Request *handle)
{
	if (UNLIKELY(result || *handle == MPI_REQUEST_NULL) || !shortcut_return(way))
		return end_start(way->call, result, request, handle);
	request->variable = handle;
	pending_add(request, HANDLE(*handle));
	shortcut_finish(way);
	return MPI_SUCCESS;
}

static int short_Isend(const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
		       MPI_Request *handle)
{
	struct live_track *track = track_for_request();
	struct transfer out;
	if (!track || !is_plain(&out, KIND_SEND, count, type, rank, tag, comm))
		return wrap_Isend(buffer, count, type, rank, tag, comm, handle);
	struct mpi_request *request = plain_request(out);
	struct shortcut way = enter_shortly(track, F_Isend);
	run_start(&way, request, out);
	return finish_start(&way, REAL(Isend)(buffer, count, type, rank, tag, comm, handle), request, handle);
}

static int short_Irecv(void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
		       MPI_Request *handle)
{
	struct live_track *track = track_for_request();
	struct transfer in;
	if (!track || !is_plain(&in, KIND_POST, count, type, rank, tag, comm))
		return wrap_Irecv(buffer, count, type, rank, tag, comm, handle);
	struct mpi_request *request = plain_request(in);
	struct shortcut way = enter_shortly(track, F_Irecv);
	run_start(&way, request, in);
	return finish_start(&way, REAL(Irecv)(buffer, count, type, rank, tag, comm, handle), request, handle);
}

/* What a wait's line shows until it returns. */
struct request_range {
	int64_t count, first, last;
};

/* NULL, and it stays where it was, unless it is plain. The handle must not be null. */
ALWAYS_INLINE struct mpi_request *take_plain(const MPI_Request *handle)
{
	struct mpi_request *request = pending_take(HANDLE(*handle), handle);
	if (LIKELY(request && request->plain))
		return request;
	if (request)
		request_return(request);
	return NULL;
}

static __attribute__((noinline)) void return_requests(struct mpi_request *const *requests, int count)
{
	while (count--)
		if (requests[count])
			request_return(requests[count]);
}

/* The count is 0, and all stay where they were, unless each that is not null is plain. */
ALWAYS_INLINE struct request_range take_all_plain(struct mpi_request **requests, int count, const MPI_Request *handles)
{
	struct request_range range = {0, INT64_MAX, INT64_MIN};
	for (int i = 0; i < count; i++) {
		requests[i] = NULL;
		if (handles[i] == MPI_REQUEST_NULL)
			continue;
		const struct mpi_request *request = requests[i] = take_plain(&handles[i]);
		if (UNLIKELY(!request)) {
			return_requests(requests, i);
			return (struct request_range){0};
		}
		range = (struct request_range){range.count + 1, LESSER(range.first, request->number),
					       GREATER(range.last, request->number)};
	}
	return range;
}

ALWAYS_INLINE struct shortcut run_wait(struct live_track *track, enum function function, struct request_range range,
				       const struct mpi_request *only)
{
	struct shortcut way = enter_shortly(track, function);
	struct pairs *pairs = &way.line->pairs;
	memcpy(pairs->keys, (uint16_t[EVENT_VALUES]){KEY_AWAITS, KEY_FIRST, KEY_LAST}, sizeof pairs->keys);
	pairs->values[0] = range.count;
	pairs->values[1] = range.first;
	pairs->values[2] = range.last;
	if (only) {
		way.line->peer = only->transfer.peer;
		way.line->tag = only->transfer.tag;
	}
	shortcut_run(&way);
	return way;
}

ALWAYS_INLINE void end_plain(struct shortcut *way, struct mpi_request *request, const MPI_Status *status)
{
	const struct transfer *message = &request->transfer;
	name_request(message->kind == KIND_POST ? add_received(way, message->comm, message->peer, status)
						: shortcut_line(way, KIND_DONE),
		     request->number);
	if (UNLIKELY(!--message->comm->holders))
		comm_destroy(message->comm);
	request_recycle(request);
}

/* False if the call must end the long way. */
ALWAYS_INLINE bool finish_wait(struct shortcut *way, int result, struct mpi_request *const *requests, int count,
			       const MPI_Status *statuses)
{
	bool is_usual = !result;
	for (int i = 0; i < count; i++)
		is_usual = is_usual && !(requests[i] && status_cancelled(&statuses[i]));
	if (UNLIKELY(!is_usual) || !shortcut_return(way))
		return false;
	memset(way->line->pairs.keys, 0, sizeof way->line->pairs.keys);
	for (int i = 0; i < count; i++)
		if (requests[i])
			end_plain(way, requests[i], &statuses[i]);
	shortcut_finish(way);
	return true;
}

static int short_Wait(MPI_Request *handle, MPI_Status *status)
{
	struct live_track *track = LIKELY(handle && !mpi_threaded) ? shortcut_track() : NULL;
	struct mpi_request *request = track && *handle != MPI_REQUEST_NULL ? take_plain(handle) : NULL;
	if (!request)
		return wrap_Wait(handle, status);
	struct shortcut way =
		run_wait(track, F_Wait, (struct request_range){1, request->number, request->number}, request);
	MPI_Status own_status;
	status = status == MPI_STATUS_IGNORE ? &own_status : status;
	int result = REAL(Wait)(handle, status);
	if (LIKELY(finish_wait(&way, result, &request, 1, status)))
		return MPI_SUCCESS;
	return end_wait(way.call, result, (struct mpi_request *[]){request}, 1, handle, status);
}

static int short_Waitall(int count, MPI_Request *handles, MPI_Status *statuses)
{
	struct live_track *track = LIKELY(handles && count <= WAIT_FEW && !mpi_threaded) ? shortcut_track() : NULL;
	struct mpi_request *requests[WAIT_FEW];
	struct request_range range;
	if (!track || !(range = take_all_plain(requests, count, handles)).count)
		return wrap_Waitall(count, handles, statuses);
	struct shortcut way = run_wait(track, F_Waitall, range, count == 1 ? *requests : NULL);
	MPI_Status own_statuses[WAIT_FEW];
	statuses = statuses == MPI_STATUSES_IGNORE ? own_statuses : statuses;
	int result = REAL(Waitall)(count, handles, statuses);
	if (LIKELY(finish_wait(&way, result, requests, count, statuses)))
		return MPI_SUCCESS;
	return end_wait(way.call, result, requests, count, handles, statuses);
}
