/* A window is made and freed for every exchange. */
#include "planted.h"

enum { EXCHANGES = 30, SHORTEST_MS = 100 };

int main(int argc, char **argv)
{
	begin(argc, argv);
	double until = clock_seconds(CLOCK_MONOTONIC) + SHORTEST_MS * 1e-3;
	for (int made = 1, more = 1, *memory; more; made++) {
		MPI_Win window;
		MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &window); /* culprit */
		work(healthy ? STEPS * LONG_MS : 0);
		MPI_Win_free(&window);
		more = !healthy && (made < EXCHANGES || clock_seconds(CLOCK_MONOTONIC) < until);
		MPI_Bcast(&more, 1, MPI_INT, 0, WORLD);
	}
	return MPI_Finalize();
}
