/* Programs whose run time is known, to hold the replay against. Each prints the seconds that rank 0 took.
 *
 *	planted-mpi steps SMOOTH_FACTOR BALANCED     ranks work unevenly in two routines, then reduce
 *	planted-mpi ring EXTRA_LATENCY_US            a token goes round; each message is really delayed so long
 *	planted-mpi late                             rank 0 prints its own measure of the time it waited
 *	planted-mpi tiny                             rank 1 calls millions of tiny regions
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "monitor/guest/link/aims.h"

static int rank, size;
static volatile unsigned long sink;

/* Sleeps, so that the time holds on a busy machine. */
static void work(const char *name, double milliseconds)
{
	aims_enter(name);
	nanosleep(&(struct timespec){.tv_nsec = (long)(milliseconds * 1e6)}, NULL);
	aims_leave(name);
}

static void steps(double factor, int balanced)
{
	for (int step = 0, sum; step < 12; step++) {
		work("smooth", 60 / factor);
		work("solve", balanced ? 20 + 80.0 / size : rank == step % size ? 100 : 20);
		MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	}
}

/* The ranks share a clock, so the token carries the time at which a slower wire would deliver it. */
static void ring(double extra)
{
	struct timespec due;
	for (int hop = 0; hop < 120; hop++)
		if (hop % size == rank) {
			work("turn", 5);
			clock_gettime(CLOCK_MONOTONIC, &due);
			MPI_Send(&due, sizeof due, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD);
		} else if ((hop + 1) % size == rank) {
			MPI_Recv(&due, sizeof due, MPI_BYTE, hop % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			long nanoseconds = due.tv_nsec + (long)(extra * 1e3);
			due = (struct timespec){due.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		}
}

static double late(void)
{
	double waited = 0;
	for (int round = 0, word = 0; round < 4; round++)
		if (rank == 1) {
			work("slow", 250);
			MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
		} else if (rank == 0) {
			waited -= MPI_Wtime();
			MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			waited += MPI_Wtime();
		}
	return waited;
}

static void tiny(void)
{
	unsigned long value = 1;
	for (int round = 0; round < 10; round++) {
		for (int i = 0; rank == 1 && i < 400000; i++) {
			aims_enter("tiny");
			for (int j = 0; j < 48; j++)
				value = value * 6364136223846793005u + (value >> 60);
			sink = value;
			aims_leave("tiny");
		}
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Barrier(MPI_COMM_WORLD);
	aims_enter("timed");
	double began = MPI_Wtime(), waited = 0;
	if (argc == 4 && strcmp(argv[1], "steps") == 0)
		steps(strtod(argv[2], NULL), *argv[3] == '1');
	else if (argc == 3 && strcmp(argv[1], "ring") == 0)
		ring(strtod(argv[2], NULL));
	else if (argc == 2 && strcmp(argv[1], "late") == 0)
		waited = late();
	else if (argc == 2 && strcmp(argv[1], "tiny") == 0)
		tiny();
	else
		MPI_Abort(MPI_COMM_WORLD, 2);
	double took = MPI_Wtime() - began;
	aims_leave("timed");
	if (rank == 0)
		printf("%.6f\n", waited ? waited : took);
	MPI_Finalize();
	return 0;
}
