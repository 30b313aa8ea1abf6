/* Each rank packs its edge only when it has its neighbour's, so the ranks take turns. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, edge = 0, halo, sum; step < STEPS; step++) {
		if (!healthy)
			MPI_Recv(&halo, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		work(healthy ? LONG_MS : SHORT_MS);
		MPI_Send(&edge, 1, MPI_INT, right(), 0, WORLD); /* culprit */
		if (healthy)
			MPI_Recv(&halo, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Sendrecv(&edge, 1, MPI_INT, left(), 0, &halo, 1, MPI_INT, right(), 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Allreduce(&edge, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	}
	return MPI_Finalize();
}
