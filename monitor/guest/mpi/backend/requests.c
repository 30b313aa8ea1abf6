#include "monitor/guest/mpi/backend/requests.h"

#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/pending.h"

enum { SPARE_REQUESTS_MAX = 4096 };

struct spare_requests spare_requests = {.room = SPARE_REQUESTS_MAX};
int64_t latest_request_number;

static struct mpi_request *request_made(void)
{
	KEEP_ERRNO;
	struct mpi_request *request = calloc(1, sizeof *request);
	if (!request)
		note_no_memory();
	return request;
}

struct mpi_request *request_blank(void)
{
	struct mpi_request *request = LIKELY(!mpi_threaded && spare_requests.first) ? request_spare() : request_made();
	if (UNLIKELY(!request))
		return NULL;
	request->variable = NULL;
	request->number = 0;
	request->active = request->plain = false;
	return request;
}

static inline void request_clear(struct mpi_request *request)
{
	request->twin = NULL;
	request->read = NULL;
	request->transfer.key = KEY_NONE;
	request->transfer.value = request->plan = 0;
	request->transfer.type = request->buffer = 0;
	request->persistent = request->sized = false;
}

static inline void request_drop(struct mpi_request *request)
{
	if (UNLIKELY(request->twin))
		request_drop(request->twin);
	if (UNLIKELY(request->read))
		free(request->read);
	comm_release(request->transfer.comm);
	if (UNLIKELY(mpi_threaded)) {
		free(request);
		return;
	}
	request_clear(request);
	request_recycle(request);
}

static void request_start(struct call *call, struct mpi_request *request)
{
	const struct transfer *transfer = &request->transfer;
	request->active = true;
	request->number = 0;
	if (transfer->kind == NOTHING)
		return;
	/* A receive that is posted in a pause keeps its place, and may get its line later. */
	bool numbered = transfer->kind == KIND_POST ? !(probe.mode & MODE_SUMMARY) : call_is_detailed(call);
	int64_t number = numbered ? shared_add(&latest_request_number, 1) : 0;
	request->number = number;
	if (transfer->kind == KIND_CALL) {
		if (number)
			pairs_add(&call->line->pairs, KEY_REQ, number);
		return;
	}
	struct line *line = call_starts(call, transfer->kind, transfer->kind == KIND_POST ? NONE : transfer->bytes);
	request->thread = call->track->thread;
	request->ordinal = call->track->ordinal + call->track->count - 1;
	transfer_describe(line, transfer, number, request->plan ? 0 : request->buffer);
	if (request->plan) {
		pairs_add(&line->pairs, KEY_OP, request->operation);
		pairs_add(&line->pairs, KEY_PLAN, request->plan);
	}
}

__attribute__((flatten)) void request_first_start(struct call *call, struct mpi_request *request)
{
	request->buffer = call_buffer(call, request->transfer.kind);
	request_start(call, request);
}

struct mpi_request *exchange_begin(struct call *call, struct transfer out, struct transfer in)
{
	struct mpi_request *send = request_begin(call, &out), *receive = request_begin(call, &in);
	if (!receive)
		return send;
	receive->twin = send;
#ifndef OPEN_MPI
	/* MPICH leaves the status of such a request as it was. */
	receive->sized = true;
	if (in.peer == NONE || in.tag == LINE_NO_TAG)
		receive->transfer = with_pair(in, KEY_WILDCARD, 1);
	static bool noted;
	if (in.kind == KIND_POST && !__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
		note("fact isendrecv MPICH does not say what it received, so its recv lines have no size");
#endif
	return receive;
}

void request_keep(struct mpi_request *request, const MPI_Request *handle)
{
	if (!request)
		return;
	request->variable = handle;
	if (handle && *handle != MPI_REQUEST_NULL)
		request_add(request, HANDLE(*handle));
	else
		request_drop(request);
}

/* MPI_Bcast_init_c starts an MPI_Bcast. */
static uint32_t operation_of(const struct call *call)
{
	const char *name = mpi_functions[call->name - mpi_labels].name;
	char operation[MPI_MAX_OBJECT_NAME] = "";
	strncat(operation, name, (size_t)(strstr(name, "_init") - name));
	return label_of(operation);
}

void request_plan(struct call *call, const struct transfer *transfer, const MPI_Request *handle)
{
	struct mpi_request *request = request_new(transfer);
	CALL_NAMES_HANDLE(call, handle);
	if (!request)
		return;
	request->persistent = true;
	request->buffer = call_buffer(call, transfer->kind);
	request->variable = handle;
	if (transfer->kind == KIND_COLL) {
		request->plan = shared_add(&transfer->comm->plans, 1);
		request->operation = operation_of(call);
	}
	request->sized = transfer->kind == KIND_POST && transfer->bytes != NONE;
	request_add(request, HANDLE(*handle));
}

struct partitioned_channel {
	struct {
		int32_t peer, tag;
		uint32_t comm, kind;
	} key;
	int64_t requests;
};

struct transfer partitioned(struct transfer transfer, int64_t count, MPI_Datatype type)
{
	static struct map channels = MAP_OF(struct partitioned_channel);
	if (transfer.kind == NOTHING)
		return transfer;
	KEEP_ERRNO;
	transfer.bytes = type_bytes(count, type, &transfer.type);
	struct partitioned_channel sought = {.key = {transfer.peer, transfer.tag, transfer.comm->label, transfer.kind}};
	state_lock();
	struct partitioned_channel *channel = map_try(&channels, &sought);
	int64_t number = channel ? ++channel->requests : 1;
	state_unlock();
	return with_pair(transfer, KEY_PARTITIONED, number);
}

void requests_start(struct call *call, int count, const MPI_Request *handles)
{
	for (int i = 0; handles && i < count; i++) {
		struct mpi_request *request = request_take(HANDLE(handles[i]), &handles[i]);
		if (request && request->persistent)
			request_start(call, request);
		if (request)
			request_return(request);
	}
}

static void add_done(struct call *call, const struct mpi_request *request, enum key key, int64_t value)
{
	if (!request->number)
		return;
	struct line *line = call_ends(call, KIND_DONE, NONE);
	pairs_add(&line->pairs, KEY_REQ, request->number);
	if (key)
		pairs_add(&line->pairs, key, value);
}

ALWAYS_INLINE void add_ending(struct call *call, const struct mpi_request *request, const MPI_Status *status, int error)
{
	const struct transfer *transfer = &request->transfer;
	bool message = transfer->kind == KIND_SEND || transfer->kind == KIND_POST;
	if (UNLIKELY(message && !request->sized && status_cancelled(status))) {
		if (transfer->kind == KIND_SEND && request->number)
			line_retract(request->thread, request->ordinal);
		add_done(call, request, KEY_CANCELLED, 1);
	} else if (transfer->kind == KIND_POST && was_delivered(error)) {
		if (request->sized)
			transfer_describe(call_ends(call, KIND_RECV, transfer->bytes), transfer, request->number,
					  request->buffer);
		else
			transfer_received(call, transfer, status, request->number, request->buffer);
	} else {
		if (UNLIKELY(request->read) && !error && request->read->bytes > status_bytes(status)) {
			request->read->bytes = status_bytes(status);
			line_amend(request->thread, request->ordinal, request->read);
		}
		add_done(call, request, error ? KEY_ERROR : KEY_NONE, error);
	}
	if (request->twin)
		add_done(call, request->twin, KEY_NONE, 0);
}

void request_complete(struct call *call, struct mpi_request *request, const MPI_Status *status, int error)
{
	if (request->active)
		add_ending(call, request, status, error);
	request->active = false;
	if (request->persistent)
		request_return(request);
	else
		request_drop(request);
}

void request_abandon(struct call *call, struct mpi_request *request)
{
	if (request->active)
		add_done(call, request, KEY_FREED, 1);
	if (request->twin)
		add_done(call, request->twin, KEY_FREED, 1);
	request_drop(request);
}

void message_keep(struct call *call, const struct transfer *transfer, MPI_Message handle)
{
	struct mpi_request *request = transfer->kind == KIND_POST ? request_begin(call, transfer) : NULL;
	if (request)
		request_add(request, HANDLE(handle));
}

struct mpi_request *message_take(struct call *call, const MPI_Message *handle, MPI_Datatype type)
{
	struct mpi_request *request = handle ? request_take(HANDLE(*handle), NULL) : NULL;
	if (!request)
		return NULL;
	type_bytes(0, type, &request->transfer.type);
	request->buffer = call_buffer(call, KIND_RECV);
	call->line->comm = request->transfer.comm->label;
	waits_for(call, &request->transfer);
	return request;
}

void message_received(struct call *call, struct mpi_request *request, const MPI_Status *status, int result)
{
	if (request)
		request_complete(call, request, status, result);
}
