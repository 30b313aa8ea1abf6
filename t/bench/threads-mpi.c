/* Nanoseconds for an empty parallel region of two threads, and for a mutex that is free: the best of many batches.
 * With an argument it also compares recorded regions with others in the same process. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 15, REGIONS = 3000, LOCKS = 50000 };

static void regions(void)
{
	for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2)
		__asm__ volatile("");
	}
}

static void locks(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	for (int i = 0; i < LOCKS; i++) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
	}
}

static double best(void (*batch)(void), int count)
{
	double least = 1e9;
	for (int i = 0; i < BATCHES; i++) {
		double start = MPI_Wtime();
		batch();
		double time = MPI_Wtime() - start;
		least = time < least ? time : least;
	}
	return least * 1e9 / count;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median ratio to a batch just before, for which the recording is paused. Both have the same cores and heap. */
static double over_paused(void (*batch)(void))
{
	double ratios[BATCHES];
	for (int i = 0; i < BATCHES; i++) {
		double times[2];
		for (int level = 0; level < 2; level++) {
			MPI_Pcontrol(level);
			double start = MPI_Wtime();
			batch();
			times[level] = MPI_Wtime() - start;
		}
		ratios[i] = times[1] / times[0];
	}
	qsort(ratios, BATCHES, sizeof *ratios, ascending);
	return ratios[BATCHES / 2];
}

int main(int argc, char **argv)
{
	int provided;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	printf("region %.1f\n", best(regions, REGIONS));
	printf("mutex %.1f\n", best(locks, LOCKS));
	if (argc > 1)
		printf("paired %.3f\n", over_paused(regions));
	return MPI_Finalize();
}
