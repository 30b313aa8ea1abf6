/* Ranks 1 to 3 each wait for the next before they send. It prints `stuck` and must be killed. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int value = 0, next = rank % (size - 1) + 1, previous = (rank + size - 3) % (size - 1) + 1;
	MPI_Barrier(WORLD);
	if (!healthy) {
		puts("stuck");
		fflush(stdout);
	}
	work(healthy ? STEPS * LONG_MS : 0);
	if (rank > 0 && healthy)
		MPI_Send(&value, 1, MPI_INT, previous, 0, WORLD);
	if (rank > 0)
		MPI_Recv(&value, 1, MPI_INT, next, 0, WORLD, MPI_STATUS_IGNORE); /* culprit */
	if (rank > 0 && !healthy)
		MPI_Send(&value, 1, MPI_INT, previous, 0, WORLD);
	return MPI_Finalize();
}
