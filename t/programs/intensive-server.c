/* The master takes longer to prepare a task than a worker takes to do it. */
#include "farm.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int tasks = (healthy ? STEPS : 2 * STEPS) * (size - 1);
	for (int i = 0; rank == 0 && i < tasks + size - 1; i++) {
		int worker = next_request(), task = i >= tasks ? -1 : healthy ? LONG_MS : SHORT_MS / 2;
		if (!healthy)
			work(SHORT_MS);
		MPI_Send(&task, 1, MPI_INT, worker, 0, WORLD); /* culprit */
	}
	if (rank > 0)
		be_worker();
	return MPI_Finalize();
}
