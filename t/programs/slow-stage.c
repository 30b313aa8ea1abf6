/* Rank 1 is a pipeline's slowest stage. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int piece = 0, value = 0; piece < 120; piece++) {
		MPI_Recv(&value, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		work(healthy || rank == 1 ? 12 : 3);
		MPI_Send(&value, 1, MPI_INT, right(), 0, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
