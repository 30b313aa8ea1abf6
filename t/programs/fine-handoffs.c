/* A pipeline passes each number on by itself. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int piece = 0, value = 0; piece < (healthy ? 120 : 60000); piece++) {
		MPI_Recv(&value, 1, MPI_INT, left(), 0, WORLD, MPI_STATUS_IGNORE);
		if (healthy)
			work(12);
		MPI_Send(&value, 1, MPI_INT, right(), 0, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
