/* Jobs that never end, after 20 healthy steps. The tests find lines by their comments. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ROUTINE static __attribute__((noinline))

static volatile int wanted = 1;

ROUTINE void converge(void)
{
	while (wanted) // spins
		;
}

ROUTINE void await_input(void)
{
	int ends[2];
	char byte;
	if (pipe(ends) == 0 && read(ends[0], &byte, 1) < 0) // reads
		perror("the read was cut short");
}

ROUTINE void await_file(void)
{
	while (wanted)
		usleep(50000); // sleeps
}

/* The first message comes, and the second has another tag. */
ROUTINE void exchange(int other)
{
	int in[3], out = 0;
	MPI_Request requests[4], aside;
	MPI_Irecv(&in[2], 1, MPI_INT, other, 9, MPI_COMM_WORLD, &aside);
	for (int i = 0; i < 2; i++) {
		MPI_Irecv(&in[i], 1, MPI_INT, other, i, MPI_COMM_WORLD, &requests[i]);
		MPI_Isend(&out, 1, MPI_INT, other, 5 * i, MPI_COMM_WORLD, &requests[2 + i]);
	}
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE); // exchanges
}

int main(int argc, char **argv)
{
	int rank, sum;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < 20; step++)
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	if (strcmp(argv[1], "dead") == 0)
		exchange(1 - rank);
	else if (rank == 1)
		converge();
	else if (rank == 2)
		await_input();
	else if (rank == 3)
		await_file();
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // waits
	return MPI_Finalize();
}
