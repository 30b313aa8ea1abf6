/* Merging results takes long, most of all at the root, while the other ranks have finished. */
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
	work(healthy ? STEPS * LONG_MS : LONG_MS);
	for (int half = 1; half < share; half *= 2) {
		MPI_Recv(&value, 1, MPI_INT, rank + half, 0, WORLD, MPI_STATUS_IGNORE);
		work(healthy ? 0 : half * half * LONG_MS / 4.0);
	}
	if (rank > 0)
		MPI_Send(&value, 1, MPI_INT, rank - share, 0, WORLD);
	return MPI_Finalize(); /* culprit */
}
