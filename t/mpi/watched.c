/* A job to read while it runs: watched STEPS MICROSECONDS. A step is a message round the ring, a sum, and that pause.
 * After so many steps the other ranks wait in MPI_Recv, while rank 0 makes ten calls more and waits for the file `go`.
 * Then come as many steps again. Pauses are system calls of its own, so every run has the same lines. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
static long total;

static void pause_for(long microseconds)
{
	syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

static __attribute__((noinline)) void step(int number)
{
	long own = number + rank, other, sum;
	MPI_Sendrecv(&own, 1, MPI_LONG, (rank + 1) % size, number % 5, &other, 1, MPI_LONG, (rank + size - 1) % size,
		     number % 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Allreduce(&other, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	total += sum;
}

static __attribute__((noinline)) void steps(int count, long microseconds)
{
	for (int i = 0; i < count; i++) {
		step(i);
		if (i % 20 == 0)
			pause_for(20 * microseconds);
	}
}

static __attribute__((noinline)) void stand_still(void)
{
	if (rank) {
		MPI_Recv(NULL, 0, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		return;
	}
	pause_for(50000);
	for (int i = 0; i < 10; i++)
		MPI_Barrier(MPI_COMM_SELF);
	while (syscall(SYS_faccessat, AT_FDCWD, "go", F_OK) < 0)
		pause_for(10000);
	for (int other = 1; other < size; other++)
		MPI_Send(NULL, 0, MPI_INT, other, 9, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	steps(atoi(argv[1]), atol(argv[2]));
	stand_still();
	steps(atoi(argv[1]), atol(argv[2]));
	MPI_Finalize();
	if (!rank)
		printf("%ld\n", total);
	return 0;
}
