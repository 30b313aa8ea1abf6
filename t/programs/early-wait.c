/* Rank 1 is late to end its access to rank 0's window. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	MPI_Win window = open_window(WORLD);
	MPI_Group partners = rank == 0 ? group_of(1, size - 1) : group_of(0, 0);
	for (int step = 0; step < STEPS; step++) {
		if (rank == 0) {
			MPI_Win_post(partners, 0, window);
			work_unevenly(1);
			MPI_Win_wait(window);
		} else {
			MPI_Win_start(partners, 0, window);
			MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_MAX, window);
			work_unevenly(1);
			MPI_Win_complete(window); /* culprit */
		}
	}
	MPI_Group_free(&partners);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
