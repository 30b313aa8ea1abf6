/* Rank 1 sends an array one number at a time. */
#include "planted.h"

enum { NUMBERS = 30000 };
static int array[NUMBERS];

int main(int argc, char **argv)
{
	begin(argc, argv);
	int piece = healthy ? NUMBERS : 1;
	for (int step = 0; step < STEPS; step++) {
		work(healthy ? LONG_MS : 0);
		for (int at = 0; at < NUMBERS; at += piece)
			if (rank == 1)
				MPI_Send(array + at, piece, MPI_INT, 0, 0, WORLD); /* culprit */
			else if (rank == 0)
				MPI_Recv(array + at, piece, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
	}
	return MPI_Finalize();
}
