/* Each step, another rank is late for the barrier. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < size; step++) {
		work_unevenly((3 * step + 1) % size);
		MPI_Barrier(WORLD); /* culprit */
	}
	return MPI_Finalize();
}
