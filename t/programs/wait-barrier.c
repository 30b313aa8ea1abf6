/* Rank 2 is late for a barrier. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < STEPS; step++) {
		work_unevenly(2);
		MPI_Barrier(WORLD); /* culprit */
	}
	return MPI_Finalize();
}
