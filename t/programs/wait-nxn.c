/* Rank 3 is late for a sum that all need. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, sum; step < STEPS; step++) {
		work_unevenly(3);
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
