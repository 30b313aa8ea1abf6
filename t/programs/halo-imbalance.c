/* Rank 2 has most of a grid whose edges are exchanged between neighbours. */
#include "planted.h"

static void smooth(void) /* culprit */
{
	work_unevenly(2);
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, edge = 0, halo, sum; step < STEPS; step++) {
		smooth();
		MPI_Sendrecv(&edge, 1, MPI_INT, right(), 0, &halo, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Sendrecv(&edge, 1, MPI_INT, left(), 0, &halo, 1, MPI_INT, right(), 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Allreduce(&edge, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	}
	return MPI_Finalize();
}
