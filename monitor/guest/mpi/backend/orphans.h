/* A receive that the program has freed still takes a message, and every later one would be matched wrongly if that went
 * unseen. So the monitor keeps the request. */
#pragma once

#include "monitor/guest/mpi/backend/requests.h"

/* Before MPI_Request_free. True if the monitor has freed the request, or will when its message has come. */
bool orphan_adopt(struct call *, MPI_Request *handle);

/* Lets go of those on this communicator, or with NULL of all. MPI waits for that when it ends, and in
 * MPI_Comm_disconnect. */
void orphans_release(struct call *, const struct mpi_comm *);
