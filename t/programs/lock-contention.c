/* Every rank does its work while it holds the one lock. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	MPI_Win window = open_window(WORLD);
	for (int step = 0; step < STEPS; step++) {
		work(healthy ? LONG_MS : 0);
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
		MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
		MPI_Win_flush(0, window);
		if (!healthy)
			work(SHORT_MS);
		MPI_Win_unlock(0, window); /* culprit */
		MPI_Barrier(WORLD);
	}
	MPI_Win_free(&window);
	return MPI_Finalize();
}
