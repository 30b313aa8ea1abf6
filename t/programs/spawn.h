/* Starts two more copies of a program, and joins all in one communicator, whose rank and size replace the world's. */
#pragma once

#include "planted.h"

static MPI_Comm others, all;

HELPER void spawn_and_merge(char **argv)
{
	MPI_Comm parent;
	MPI_Comm_get_parent(&parent);
	others = parent;
	if (parent == MPI_COMM_NULL)
		MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, WORLD, &others, MPI_ERRCODES_IGNORE);
	MPI_Intercomm_merge(others, parent != MPI_COMM_NULL, &all);
	MPI_Comm_rank(all, &rank);
	MPI_Comm_size(all, &size);
}

/* Open MPI dies of SIGPIPE at times if connected worlds finalize. */
HELPER int part_and_finalize(void)
{
	MPI_Comm_free(&all);
	MPI_Comm_disconnect(&others);
	return MPI_Finalize();
}
