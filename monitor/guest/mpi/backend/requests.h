/* Transfers that outlive their call. A request holds all that its last line needs, since the program may free the
 * datatype and the communicator first. */
#pragma once

#include "monitor/guest/mpi/backend/transfer.h"

struct mpi_request {
	struct mpi_request *next;
	struct mpi_request *twin; /* the send of an MPI_Isendrecv */
	struct line *read;	  /* a copy of the line of a read, which the file's end may cut short */
	uintptr_t handle;
	const void *variable; /* where the program had the handle put */
	struct transfer transfer;
	int64_t number; /* 0 while its start has no line */
	int64_t plan;
	uint64_t ordinal; /* of its line, should it be cancelled */
	int thread;
	uint32_t buffer, operation;
	bool persistent, active;
	bool sized; /* its status will tell nothing, so `transfer` has all that is known */
	bool plain; /* shortcuts.h started it, and may end it */
};

/* Requests that have ended, for the next to start. They are not kept if threads may be in MPI at once.
 * Nothing is left in them of what a plain request lacks: see request_clear. */
extern UNEXPORTED struct spare_requests {
	struct mpi_request *first;
	int room;
} spare_requests;

extern UNEXPORTED int64_t latest_request_number;

/* There must be one. */
ALWAYS_INLINE struct mpi_request *request_spare(void)
{
	struct mpi_request *request = spare_requests.first;
	spare_requests.first = request->next;
	spare_requests.room++;
	return request;
}

/* Threads must not be in MPI at once. */
ALWAYS_INLINE void request_recycle(struct mpi_request *request)
{
	if (UNLIKELY(!spare_requests.room)) {
		free(request);
		return;
	}
	request->next = spare_requests.first;
	spare_requests.first = request;
	spare_requests.room--;
}

struct mpi_request *request_blank(void);
void request_first_start(struct call *, struct mpi_request *);

/* NULL without memory. It is inline so that the transfer goes from registers straight to its place. */
ALWAYS_INLINE struct mpi_request *request_new(const struct transfer *transfer)
{
	struct mpi_request *request = request_blank();
	if (LIKELY(request)) {
		request->transfer = *transfer;
		comm_hold(transfer->comm);
	}
	return request;
}

/* Before a non-blocking call: adds the line, and returns the request for request_keep. NULL without memory. */
ALWAYS_INLINE struct mpi_request *request_begin(struct call *call, const struct transfer *transfer)
{
	struct mpi_request *request = request_new(transfer);
	if (LIKELY(request))
		request_first_start(call, request);
	return request;
}

/* Likewise for a send and a receive under one handle. */
struct mpi_request *exchange_begin(struct call *, struct transfer out, struct transfer in);

/* After it. A NULL handle, from a call that failed, drops the request. */
void request_keep(struct mpi_request *, const MPI_Request *handle);

/* After a call that makes a persistent request. */
void request_plan(struct call *, const struct transfer *, const MPI_Request *handle);

/* For a call that makes a partitioned request, of `count` items in all. The k-th such send between two ranks, with one
 * tag, belongs to the k-th such receive for good, in whatever order they are started. */
struct transfer partitioned(struct transfer, int64_t count, MPI_Datatype);

void requests_start(struct call *, int count, const MPI_Request *handles);

/* Adds its last line. A persistent request goes back into the table, and any other is gone. */
void request_complete(struct call *, struct mpi_request *, const MPI_Status *, int error);

/* For one whose end will not be seen: adds its last line, and it is gone. */
void request_abandon(struct call *, struct mpi_request *);

/* A matched probe posts a receive, and the message's handle names it until it is taken. */
void message_keep(struct call *, const struct transfer *, MPI_Message);
struct mpi_request *message_take(struct call *, const MPI_Message *, MPI_Datatype);

/* After MPI_Mrecv. */
void message_received(struct call *, struct mpi_request *, const MPI_Status *, int result);
