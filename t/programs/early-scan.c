/* Rank 1 is late for a scan, which holds up the ranks above it. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, sum; step < STEPS; step++) {
		work_unevenly(1);
		MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
