/* Rank 2 is late for a fence. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	MPI_Win window = open_window(WORLD);
	MPI_Win_fence(0, window);
	for (int step = 0; step < STEPS; step++) {
		MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
		work_unevenly(2);
		MPI_Win_fence(0, window); /* culprit */
	}
	MPI_Win_free(&window);
	return MPI_Finalize();
}
