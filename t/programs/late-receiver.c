/* Rank 1 is late to receive what rank 0 sends synchronously. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, value = 0; step < STEPS; step++) {
		work_unevenly(1);
		if (rank == 0)
			MPI_Ssend(&value, 1, MPI_INT, 1, 0, WORLD);
		else if (rank == 1)
			MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* culprit */
	}
	return MPI_Finalize();
}
