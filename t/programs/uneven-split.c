/* The work is split down a tree so that rank 3 gets most of it. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int value = 0, share = rank ? rank & -rank : size; /* the ranks from this one on that split its work */
	if (rank > 0)
		MPI_Recv(&value, 1, MPI_INT, rank - share, 0, WORLD, MPI_STATUS_IGNORE);
	for (int half = share / 2; half > 0; half /= 2) {

		MPI_Send(&value, 1, MPI_INT, rank + half, 0, WORLD);
	}
	for (int step = 0; step < STEPS; step++)
		work_unevenly(3);
	for (int half = 1; half < share; half *= 2) {
		MPI_Recv(&value, 1, MPI_INT, rank + half, 0, WORLD, MPI_STATUS_IGNORE);
	}
	if (rank > 0)
		MPI_Send(&value, 1, MPI_INT, rank - share, 0, WORLD); /* culprit */
	return MPI_Finalize();
}
