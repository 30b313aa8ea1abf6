/* The work passes down a pipeline in too few pieces to keep its stages busy. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int pieces = healthy ? 120 : 2;
	for (int piece = 0, value = 0; piece < pieces; piece++) {
		MPI_Recv(&value, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		work(healthy ? 12 : 200);
		MPI_Send(&value, 1, MPI_INT, right(), 0, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
