/* A rank knows from the launcher's store which others listen. To spare a large job a look-up for every pair, each rank
 * looks only at its neighbours in a tree; reports go up, and the verdict comes down. The ranks share only
 * MPI_COMM_WORLD so far, but the program never meets these messages: each is received, by its source, before MPI_Init
 * returns there. */
#include "monitor/guest/mpi/backend/handshake.h"

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/collect.h"
#include "monitor/guest/mpi/backend/comms.h"
#include "monitor/guest/mpi/launcher/store.h"

/* Up to this size a job needs no message. Open MPI's statistics would count them as the program's. */
#ifdef OPEN_MPI
enum { SMALL_JOB = 256 };
#else
enum { SMALL_JOB = 1 };
#endif

static bool look_at_all(int size)
{
	for (int rank = 0; rank < size; rank++)
		if (rank != world_rank && !store_has(rank))
			return false;
	return true;
}

static void tell(int rank, int yes)
{
	REAL(Send)(&yes, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static bool hear(int rank)
{
	int yes = false;
	REAL(Recv)(&yes, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return yes;
}

static bool ask_neighbours(int size)
{
	int reach = tree_reach(world_rank, size), parent = tree_parent(world_rank);
	unsigned listening = 0; /* the children, each as its distance from this rank */
	bool all = true;
	for (int step = 1; step < reach; step *= 2) {
		listening |= store_has(world_rank + step) ? step : 0;
		all &= listening & step && hear(world_rank + step);
	}
	if (world_rank && store_has(parent)) {
		tell(parent, all);
		all = hear(parent);
	} else if (world_rank) {
		all = false;
	}
	for (int step = 1; step < reach; step *= 2)
		if (listening & step)
			tell(world_rank + step, all);
	return all;
}

bool all_are_recorded(void)
{
	int size = 1;
	REAL(Comm_size)(MPI_COMM_WORLD, &size);
	bool announced = store_announced();
	bool all = announced ? (size <= SMALL_JOB ? look_at_all : ask_neighbours)(size) : size == 1;
	if (!all && announced)
		TROUBLE("some ranks ran without the monitor, so clocks were not compared and parts did not travel");
	else if (!all && !files_at_home())
		TROUBLE("the launcher speaks neither PMI nor PMIx, so clocks were not compared and parts did not travel");
	return all;
}
