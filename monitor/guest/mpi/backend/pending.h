/* The requests that the program holds, by their handles.
 *
 * Open MPI hands one handle to several finished sends, and any MPI may hand a handle out again before the thread that
 * completed it has come back here. So a handle names a queue of requests, which lies in order in its chain. */
#pragma once

#include "monitor/guest/mpi/backend/requests.h"

/* Under the state's lock. */
extern UNEXPORTED struct pending_requests {
	struct request_chain {
		struct mpi_request *first, *last; /* the latter means nothing without the former */
	} * chains;
	unsigned shift; /* from a hash to its chain */
	ptrdiff_t room; /* for so many more, before there are more chains */
} pending;

ALWAYS_INLINE struct request_chain *chain_of(uintptr_t handle)
{
	return &pending.chains[(uint64_t)handle * 0x9e3779b97f4a7c15 >> pending.shift];
}

ALWAYS_INLINE void chain_append(struct mpi_request *request)
{
	struct request_chain *chain = chain_of(request->handle);
	request->next = NULL;
	*(chain->first ? &chain->last->next : &chain->first) = request;
	chain->last = request;
}

void pending_grow(void);
struct mpi_request *pending_search(uintptr_t handle, const void *variable);

/* These two are for a caller that holds the lock, or needs none. */
ALWAYS_INLINE void pending_add(struct mpi_request *request, uintptr_t handle)
{
	request->handle = handle;
	chain_append(request);
	if (UNLIKELY(--pending.room < 0))
		pending_grow();
}

/* Takes out the request that was put in this variable, or else the handle's oldest. NULL if there is none. */
ALWAYS_INLINE struct mpi_request *pending_take(uintptr_t handle, const void *variable)
{
	struct request_chain *chain = chain_of(handle);
	struct mpi_request *first = chain->first;
	if (UNLIKELY(!first || first->handle != handle || first->variable != variable))
		return pending_search(handle, variable);
	chain->first = first->next;
	pending.room++;
	return first;
}

void request_add(struct mpi_request *, uintptr_t handle);

/* As pending_take. The request must be returned or completed. */
struct mpi_request *request_take(uintptr_t handle, const void *variable);
void request_return(struct mpi_request *);
