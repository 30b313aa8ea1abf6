/* Rank 0 is late to expose its window to the others. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	MPI_Win window = open_window(WORLD);
	MPI_Group partners = rank == 0 ? group_of(1, size - 1) : group_of(0, 0);
	for (int step = 0, value; step < STEPS; step++) {
		work_unevenly(0);
		if (rank == 0) {
			MPI_Win_post(partners, 0, window); /* culprit */
			MPI_Win_wait(window);
		} else {
			MPI_Win_start(partners, 0, window);
			MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
			MPI_Win_complete(window);
		}
	}
	MPI_Group_free(&partners);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
