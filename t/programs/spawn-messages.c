/* The second of two spawned processes is late with its messages to their parent. */
#include "spawn.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	spawn_and_merge(argv);
	for (int step = 0, value = 0; step < 2 * STEPS; step++) {
		work_unevenly(2);
		if (rank > 0)
			MPI_Send(&value, 1, MPI_INT, 0, 0, all); /* culprit */
		for (int child = 1; child < size && rank == 0; child++)
			MPI_Recv(&value, 1, MPI_INT, child, 0, all, MPI_STATUS_IGNORE);
	}
	return part_and_finalize();
}
