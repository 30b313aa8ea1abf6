/* Rank 0 sends a whole array again and again, where its edge would do. */
#include "planted.h"

enum { BYTES = 32 << 20, EDGE = 512, COPIES = 12 };
static char array[BYTES];

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < STEPS; step++) {
		work(healthy ? LONG_MS : 0);
		for (int copy = 0; copy < (healthy ? 1 : COPIES); copy++)
			if (rank == 0)
				MPI_Send(array, healthy ? EDGE : BYTES, MPI_CHAR, 1, 0, WORLD); /* culprit */
			else if (rank == 1)
				MPI_Recv(array, BYTES, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
	return MPI_Finalize();
}
