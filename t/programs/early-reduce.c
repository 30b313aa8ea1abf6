/* Rank 2 is late for a sum that rank 0 needs. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, sum; step < STEPS; step++) {
		work_unevenly(2);
		MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
