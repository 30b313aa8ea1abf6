/* A sweep crosses a grid of ranks, two wide, in too few blocks to keep them busy. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int west = rank % 2 ? rank - 1 : MPI_PROC_NULL, north = rank >= 2 ? rank - 2 : MPI_PROC_NULL;
	int next[] = {rank % 2 ? MPI_PROC_NULL : rank + 1, rank + 2 < size ? rank + 2 : MPI_PROC_NULL};
	for (int block = 0, value = 0; block < (healthy ? 120 : 2); block++) {
		MPI_Recv(&value, 1, MPI_INT, west, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Recv(&value, 1, MPI_INT, north, 0, WORLD, MPI_STATUS_IGNORE);
		work(healthy ? 12 : 200);
		for (int i = 0; i < 2; i++)
			MPI_Send(&value, 1, MPI_INT, next[i], 0, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
