/* The root of a broadcast, rank 1, is late. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0, value = 0; step < STEPS; step++) {
		work_unevenly(1);
		MPI_Bcast(&value, 1, MPI_INT, 1, WORLD); /* culprit */
	}
	return MPI_Finalize();
}
