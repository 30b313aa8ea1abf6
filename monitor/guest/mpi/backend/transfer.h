/* What a call sets going: a message, a receive, a part in a collective, a one-sided or a file transfer. It is worked
 * out before the call, so that a hung run shows it, and from arguments alone that the standard gives a meaning. */
#pragma once

#include "monitor/guest/mpi/backend/comms.h"
#include "monitor/guest/mpi/backend/types.h"

#define NOTHING KINDS /* the kind of a transfer to MPI_PROC_NULL, or of one that MPI will refuse */

struct transfer {
	enum kind kind;
	int32_t peer, tag;
	struct mpi_comm *comm;
	int64_t bytes;
	uint32_t type; /* a label, or 0 */
	enum key key;  /* of one more pair, if any */
	int64_t value;
};

static inline struct transfer transfer_of(enum kind kind, struct mpi_comm *comm)
{
	return (struct transfer){.kind = kind, .comm = comm, .peer = NONE, .tag = LINE_NO_TAG, .bytes = NONE};
}

ALWAYS_INLINE struct transfer sending(struct call *call, int64_t count, MPI_Datatype type, int rank, int tag,
				      MPI_Comm handle)
{
	struct transfer transfer = transfer_of(NOTHING, comm_of(call, handle));
	if (UNLIKELY(!transfer.comm || (transfer.peer = comm_peer(transfer.comm, rank)) == NONE))
		return transfer;
	transfer.tag = tag;
	transfer.bytes = type_bytes(count, type, &transfer.type);
	transfer.kind = transfer.bytes == NONE ? NOTHING : KIND_SEND;
	return transfer;
}

static inline struct transfer with_pair(struct transfer transfer, enum key key, int64_t value)
{
	transfer.key = key;
	transfer.value = value;
	return transfer;
}

ALWAYS_INLINE struct transfer probing(struct call *call, int rank, int tag, MPI_Comm handle)
{
	struct transfer transfer = transfer_of(NOTHING, comm_of(call, handle));
	if (!transfer.comm)
		return transfer;
	transfer.peer = comm_peer(transfer.comm, rank);
	transfer.tag = tag == MPI_ANY_TAG ? LINE_NO_TAG : tag;
	if (transfer.peer != NONE || rank == MPI_ANY_SOURCE)
		transfer.kind = KIND_POST;
	return transfer;
}

ALWAYS_INLINE struct transfer receiving(struct call *call, MPI_Datatype type, int rank, int tag, MPI_Comm handle)
{
	struct transfer transfer = probing(call, rank, tag, handle);
	type_bytes(0, type, &transfer.type);
	return transfer;
}

/* Shows on the call's own line, until it returns. */
static inline void waits_for(struct call *call, const struct transfer *transfer)
{
	call->line->peer = transfer->peer;
	call->line->tag = transfer->tag;
}

/* Fills a new line from the transfer. `request` is its number, or 0. */
ALWAYS_INLINE void transfer_describe(struct line *line, const struct transfer *transfer, int64_t request,
				     uint32_t buffer)
{
	line->peer = transfer->peer;
	line->tag = transfer->tag;
	line->comm = transfer->comm ? transfer->comm->label : 0;
	if (request)
		pairs_add(&line->pairs, KEY_REQ, request);
	if (transfer->key)
		pairs_add(&line->pairs, transfer->key, transfer->value);
	if (UNLIKELY(transfer->type))
		pairs_add(&line->pairs, KEY_TYPE, transfer->type);
	if (UNLIKELY(buffer))
		pairs_add(&line->pairs, KEY_BUF, buffer);
}

/* Before a blocking call. */
ALWAYS_INLINE void transfer_begin(struct call *call, const struct transfer *transfer)
{
	if (UNLIKELY(transfer->kind == NOTHING))
		return;
	waits_for(call, transfer);
	if (transfer->kind == KIND_POST)
		return;
	struct line *line = call_starts(call, transfer->kind, transfer->bytes);
	transfer_describe(line, transfer, 0, call_buffer(call, transfer->kind));
}

/* A message that was too long for its buffer has arrived all the same. */
static inline bool was_delivered(int error)
{
	return error == MPI_SUCCESS || error_class(error) == MPI_ERR_TRUNCATE;
}

ALWAYS_INLINE void transfer_received(struct call *call, const struct transfer *transfer, const MPI_Status *status,
				     int64_t request, uint32_t buffer)
{
	struct line *line = call_ends(call, KIND_RECV, status_bytes(status));
	transfer_describe(line, transfer, request, buffer);
	if (transfer->peer == NONE)
		line->peer = comm_peer(transfer->comm, status->MPI_SOURCE);
	if (transfer->tag == LINE_NO_TAG)
		line->tag = status->MPI_TAG;
}

/* After a blocking receive. */
ALWAYS_INLINE void receive_end(struct call *call, const struct transfer *transfer, const MPI_Status *status, int result)
{
	if (transfer->kind == KIND_POST && was_delivered(result))
		transfer_received(call, transfer, status, 0, call_buffer(call, transfer->kind));
}

/* After a probe: its line gets what it found, or else what it looked for. */
static inline void probe_result(struct call *call, struct transfer *transfer, const MPI_Status *status, bool found)
{
	call->fruitless = !found;
	if (transfer->kind != KIND_POST)
		return;
	if (found) {
		transfer->peer = comm_peer(transfer->comm, status->MPI_SOURCE);
		transfer->tag = status->MPI_TAG;
	}
	waits_for(call, transfer);
}
