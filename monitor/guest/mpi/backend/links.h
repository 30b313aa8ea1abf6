/* Inter-communicators that reach into another MPI world. */
#pragma once

#include "monitor/guest/mpi/backend/comms.h"

/* After a call that is collective over `local`. The key counts at the root alone. */
struct mpi_comm *link_made(struct call *, MPI_Comm local, int root, MPI_Comm link, enum role, uint64_t key);

void link_by_port(struct call *, MPI_Comm local, int root, MPI_Comm link, enum role, const char *port);

/* After MPI_Init, in a process that may have been spawned. */
void link_to_parent(struct call *);

struct spawn {
	uint64_t key;
	int count;
	MPI_Info *infos; /* copies that also tell the children the key */
};

/* Returns the infos to spawn with. They, and `count`, are read at the root alone. */
const MPI_Info *spawn_begin(struct spawn *, struct call *, MPI_Comm, int root, int count, const MPI_Info *infos);
void spawn_end(struct spawn *, struct call *, MPI_Comm, int root, const MPI_Comm *children);
