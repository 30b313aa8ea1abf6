/* Nanoseconds for an empty parallel region of two threads, and for a mutex that is free: the best of many batches. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

enum { BATCHES = 40, REGIONS = 5000, LOCKS = 200000 };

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

int main(int argc, char **argv)
{
	int provided;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	printf("region %.1f\n", best(regions, REGIONS));
	printf("mutex %.1f\n", best(locks, LOCKS));
	return MPI_Finalize();
}
