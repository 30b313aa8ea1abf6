/* Exchanges halos of several sizes with its neighbours and sums a residual, as often as the argument says. */
#include <mpi.h>
#include <stdlib.h>

enum { FACES = 4, CELLS = 16 };

int main(int argc, char **argv)
{
	int rank, size;
	double out[CELLS] = {0}, in[FACES][CELLS], residual = 0;
	MPI_Request requests[2 * FACES];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (long step = strtol(argv[1], NULL, 10); step > 0; step--) {
		for (int face = 0; face < FACES; face++)
			MPI_Irecv(in[face], CELLS, MPI_DOUBLE, (rank + face) % size, face, MPI_COMM_WORLD,
				  &requests[face]);
		for (int face = 0; face < FACES; face++)
			MPI_Isend(out, CELLS - face, MPI_DOUBLE, (rank + (size - 1) * face) % size, face,
				  MPI_COMM_WORLD, &requests[FACES + face]);
		MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
		MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
