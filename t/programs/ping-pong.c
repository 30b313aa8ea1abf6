/* Two ranks do little but answer each other. */
#include "planted.h"

enum { TRIPS = 150, SHORTEST_MS = 100 };

int main(int argc, char **argv)
{
	begin(argc, argv);
	double until = clock_seconds(CLOCK_MONOTONIC) + SHORTEST_MS * 1e-3;
	for (int turn = 0, more = 1; more && rank < 2; turn++) {
		if (healthy && turn % 2 == 0)
			work(LONG_MS);
		if (turn % 2 == rank) {
			more = healthy ? turn + 1 < 2 * STEPS
				       : turn < 2 * TRIPS || clock_seconds(CLOCK_MONOTONIC) < until;
			MPI_Send(&more, 1, MPI_INT, 1 - rank, 0, WORLD); /* culprit */
		} else {
			MPI_Recv(&more, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
		}
	}
	return MPI_Finalize();
}
