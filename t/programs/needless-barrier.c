/* A barrier parts two phases, of which the even ranks have more of one and the odd ranks of the other. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, edge = 0, halo; step < STEPS; step++) {
		work(rank % 2 ? SHORT_MS : LONG_MS - SHORT_MS);
		if (!healthy)
			MPI_Barrier(WORLD); /* culprit */
		work(rank % 2 ? LONG_MS - SHORT_MS : SHORT_MS);
		MPI_Sendrecv(&edge, 1, MPI_INT, right(), 0, &halo, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Sendrecv(&edge, 1, MPI_INT, left(), 0, &halo, 1, MPI_INT, right(), 0, WORLD, MPI_STATUS_IGNORE);
	}
	return MPI_Finalize();
}
