/* Rank 2 dies while the others wait for it. */
#include "planted.h"

#include <signal.h>

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, sum; step < STEPS; step++) {
		work(LONG_MS);
		if (rank == 2 && step == 1 && !healthy) {
			work(LONG_MS);
			raise(SIGKILL);
		}
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
