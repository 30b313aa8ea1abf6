/* The master reads all its input before it hands out the first task. */
#include "farm.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int tasks = STEPS * (size - 1);
	if (rank == 0 && !healthy)
		work(2 * LONG_MS);
	for (int i = 0; rank == 0 && i < tasks + size - 1; i++) {
		int task = i >= tasks ? -1 : healthy ? LONG_MS : SHORT_MS;
		MPI_Status status;
		MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status); /* culprit */
		MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD);
	}
	if (rank > 0)
		be_worker();
	return MPI_Finalize();
}
