/* One-sided communication. */
#pragma once

#include "monitor/guest/mpi/backend/transfer.h"

void window_made(struct call *, MPI_Comm, MPI_Win, int64_t bytes);

/* Puts the window and its communicator on the call's line. The result's `comm` is NULL for an unknown handle. */
struct handle_info window_of(struct call *, MPI_Win);

void window_forget(struct handle_info, MPI_Win);
void window_name(struct call *, MPI_Win, const char *name);

struct transfer one_sided(struct call *, enum kind, int64_t count, MPI_Datatype, int rank, MPI_Win);

/* For a call about one target: returns its peer, which the wrapper puts back on the line afterwards. */
int32_t window_target(struct call *, MPI_Win, int rank);

void window_lock(struct call *, int lock_type);

/* A `def` line, "access" or "exposure", for each member of the group. */
void window_epoch(struct call *, MPI_Win, MPI_Group, const char *name);
