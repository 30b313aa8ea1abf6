/* Sends to itself and receives, as often as the argument says, and prints the nanoseconds that a call took.
 * A second argument puts so many frames between main and the loop.
 * With -DFLOOR it reads the clock around each call and does no more, which no tracer can go below. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#if !defined FLOOR
#define READ_CLOCK() (void)0
#elif defined __x86_64__
#define READ_CLOCK() __asm__ volatile("rdtsc" : : : "rax", "rdx")
#else
#include <time.h>
#define READ_CLOCK() clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0})
#endif

static __attribute__((noinline)) void exchange(long rounds)
{
	long out = 0, in;
	for (long i = 0; i < rounds; i++) {
		READ_CLOCK();
		MPI_Send(&out, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD);
		READ_CLOCK();
		READ_CLOCK();
		MPI_Recv(&in, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		READ_CLOCK();
	}
}

static __attribute__((noinline)) void descend(long frames, long rounds)
{
	if (frames > 1)
		descend(frames - 1, rounds);
	else
		exchange(rounds);
	__asm__ volatile(""); /* so that neither call becomes a jump */
}

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 10);
	MPI_Init(&argc, &argv);
	double start = MPI_Wtime();
	if (argc > 2)
		descend(strtol(argv[2], NULL, 10), rounds);
	else
		exchange(rounds);
	printf("call %.1f\n", (MPI_Wtime() - start) * 1e9 / 2 / (double)rounds);
	return MPI_Finalize();
}
