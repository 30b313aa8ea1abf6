/* Communicators. The members never confer about one, since a rank that is not recorded would leave them waiting:
 * each notes how it came by it, and the gatherer puts the notes together. */
#pragma once

#include "monitor/guest/mpi/backend/handles.h"

struct mpi_comm {
	uint32_t label;
	int rank, size;
	int remote;	 /* the other group's size; 0 within one group */
	int64_t holders; /* the handle, and each request and window on it */
	int64_t children, plans;
	MPI_Group peers;  /* the group that ranks in calls refer to */
	int32_t *numbers; /* for each of them its peer number plus one, once known. NULL if they are the world's ranks.
			   */
};

extern MPI_Group world_group;
extern int world_rank;

struct mpi_comm *comm_meet(struct call *, MPI_Comm);

/* NULL for a handle that MPI will refuse. It also puts the communicator on the call's line. */
ALWAYS_INLINE struct mpi_comm *comm_of(struct call *call, MPI_Comm handle)
{
	const struct handle_info *known = handle_find(HANDLE_COMM, HANDLE(handle));
	struct mpi_comm *comm = LIKELY(known) ? known->comm : comm_meet(call, handle);
	if (comm)
		call->line->comm = comm->label;
	return comm;
}

static inline int comm_peer_count(const struct mpi_comm *comm)
{
	return UNLIKELY(comm->remote) ? comm->remote : comm->size;
}

int32_t comm_peer_slowly(struct mpi_comm *, int rank);

/* The peer for a line, or NONE for what is no rank. */
ALWAYS_INLINE int32_t comm_peer(struct mpi_comm *comm, int rank)
{
	if (UNLIKELY((unsigned)rank >= (unsigned)comm_peer_count(comm)))
		return NONE;
	return UNLIKELY(comm->numbers) ? comm_peer_slowly(comm, rank) : rank;
}

static inline void comm_hold(struct mpi_comm *comm)
{
	if (comm)
		shared_add(&comm->holders, 1);
}

void comm_destroy(struct mpi_comm *);

static inline void comm_release(struct mpi_comm *comm)
{
	if (comm && !shared_add(&comm->holders, -1))
		comm_destroy(comm);
}

int group_rank_in(MPI_Group from, int rank, MPI_Group to);

/* Starts to know `handle`, notes its origin and adds its `def` line. `like` has the same groups and can be asked
 * about, which the result of MPI_Comm_idup cannot. */
struct mpi_comm *comm_add(struct call *, MPI_Comm handle, MPI_Comm like, enum origin, const struct mpi_comm *parent,
			  uint64_t key);

/* After a call that is collective over `parent`, whose result may be MPI_COMM_NULL. */
void comm_copied(struct call *, MPI_Comm parent, MPI_Comm copy);
void comm_derived(struct call *, MPI_Comm parent, MPI_Comm child, int colour);

/* After a call that only the new members make. `parent` may be NULL. */
void comm_gathered(struct call *, const struct mpi_comm *parent, MPI_Comm, uint64_t tag);

/* After MPI_Intercomm_create. */
void comm_bridged(struct call *, MPI_Comm local, int leader, MPI_Comm bridge, int tag);

void comm_name(struct call *, MPI_Comm, const char *name);

/* After it has been freed. */
void comm_forget(struct mpi_comm *, MPI_Comm);
