/* Rank 1 is late with its messages. Rank 0 prints how many seconds its own clock says that it waited. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	double waited = 0;
	for (int step = 0; step < STEPS; step++) {
		double sent, entered;
		work_unevenly(1);
		if (rank == 1) {
			sent = clock_seconds(CLOCK_MONOTONIC);
			MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, WORLD); /* culprit */
		} else if (rank == 0) {
			/* MPI_Wtime may count from each process's own start, so the host's clock relates the two. */
			double offset = clock_seconds(CLOCK_MONOTONIC) - MPI_Wtime();
			entered = MPI_Wtime();
			MPI_Recv(&sent, 1, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);
			waited += sent - offset > entered ? sent - offset - entered : 0;
		}
	}
	if (rank == 0)
		printf("waited %.6f\n", waited);
	return MPI_Finalize();
}
