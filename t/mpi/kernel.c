/* One thread works in the kernel for a while, as the other sleeps. With an argument it is the one that calls MPI. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/resource.h>

static void *draw_from_kernel(void *unused)
{
	static char bytes[1 << 16];
	struct rusage start, now;
	getrusage(RUSAGE_THREAD, &start);
	do
		getrusage(RUSAGE_THREAD, &now);
	while (getrandom(bytes, sizeof bytes, 0) > 0 &&
	       (now.ru_stime.tv_sec - start.ru_stime.tv_sec) * 1000000 + now.ru_stime.tv_usec - start.ru_stime.tv_usec <
		       400000);
	return unused;
}

int main(int argc, char **argv)
{
	int level;
	pthread_t other;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	if (argc > 1)
		draw_from_kernel(NULL);
	else if (pthread_create(&other, NULL, draw_from_kernel, NULL) == 0)
		pthread_join(other, NULL);
	return MPI_Finalize();
}
