/* Sends to itself and receives, as often as the argument says, and prints the nanoseconds that a call took. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 10), out = 0, in;
	MPI_Init(&argc, &argv);
	double start = MPI_Wtime();
	for (long i = 0; i < rounds; i++) {
		MPI_Send(&out, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD);
		MPI_Recv(&in, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	printf("call %.1f\n", (MPI_Wtime() - start) * 1e9 / 2 / (double)rounds);
	return MPI_Finalize();
}
