/* A task takes less time than the messages that hand it out. */
#include "farm.h"

enum { TASKS = 400, SHORTEST_MS = 100 };

int main(int argc, char **argv)
{
	begin(argc, argv);
	double until = clock_seconds(CLOCK_MONOTONIC) + SHORTEST_MS * 1e-3;
	for (int i = 0, workers = size - 1; rank == 0 && workers > 0; i++) {
		int worker = next_request();
		bool more = healthy ? i < STEPS * (size - 1) : i < TASKS || clock_seconds(CLOCK_MONOTONIC) < until;
		int task = !more ? -1 : healthy ? LONG_MS : 0;
		MPI_Send(&task, 1, MPI_INT, worker, 0, WORLD); /* culprit */
		workers -= !more;
	}
	if (rank > 0)
		be_worker();
	return MPI_Finalize();
}
