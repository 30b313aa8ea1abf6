/* Heat spreads through a plate, whose rows are shared out among the ranks. The last rank gets half of the rows as
 * well as its share of the rest. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2400, COLUMNS = 1000, STEPS = 150 };

typedef double row[COLUMNS];

static int rank, size;

static int own_rows(void)
{
	return ROWS / 2 / size + (rank == size - 1 ? ROWS / 2 : 0);
}

static void exchange(row *plate, int rows)
{
	int up = rank > 0 ? rank - 1 : MPI_PROC_NULL, down = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
	MPI_Sendrecv(plate[1], COLUMNS, MPI_DOUBLE, up, 0, plate[rows + 1], COLUMNS, MPI_DOUBLE, down, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(plate[rows], COLUMNS, MPI_DOUBLE, down, 1, plate[0], COLUMNS, MPI_DOUBLE, up, 1, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
}

static double smooth(row *next, row *plate, int rows)
{
	double heat = 0;
	for (int i = 1; i <= rows; i++)
		for (int k = 1; k < COLUMNS - 1; k++) {
			next[i][k] = 1 + (plate[i - 1][k] + plate[i + 1][k] + plate[i][k - 1] + plate[i][k + 1]) / 4;
			heat += next[i][k];
		}
	return heat;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	int rows = own_rows();
	row *plates[] = {calloc(rows + 2, sizeof(row)), calloc(rows + 2, sizeof(row))};
	double heat = 0;
	for (int step = 0; step < STEPS; step++) {
		exchange(plates[step % 2], rows);
		double own = smooth(plates[1 - step % 2], plates[step % 2], rows);
		MPI_Allreduce(&own, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	if (rank == 0)
		printf("mean temperature %.3f\n", heat / ROWS / COLUMNS);
	free(plates[0]);
	free(plates[1]);
	return MPI_Finalize();
}
