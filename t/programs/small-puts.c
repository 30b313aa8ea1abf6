/* Rank 1 updates rank 0's window one number at a time. It prints how many transfers and bytes it made. */
#include "planted.h"

enum { NUMBERS = 30000 };
static int array[NUMBERS];

int main(int argc, char **argv)
{
	begin(argc, argv);
	int *memory, piece = healthy ? NUMBERS : 1;
	long transfers = 0;
	MPI_Win window;
	MPI_Win_allocate(sizeof array, sizeof *array, MPI_INFO_NULL, WORLD, &memory, &window);
	for (int step = 0; step < STEPS; step++) {
		work(healthy ? LONG_MS : 0);
		for (int at = 0; at < NUMBERS && rank == 1; at += piece, transfers++) {
			MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
			MPI_Put(array + at, piece, MPI_INT, 0, at, piece, MPI_INT, window); /* culprit */
			MPI_Win_unlock(0, window);
		}
	}
	if (rank == 1)
		printf("transfers %ld\nbytes %zu\n", transfers, STEPS * sizeof array);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
