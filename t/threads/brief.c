/* Threads that are started anew in each step, far more of them than a process can have tracks. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "own.h"

enum { STEPS = 700 };

static long nanoseconds[2];

static long used(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Both places run one function, as those of std::thread do. */
static void *share(void *place)
{
	long start = used(), end = start + (place ? 600000 : 200000), at;
	while ((at = used()) < end)
		;
	nanoseconds[place != NULL] += at - start;
	return NULL;
}

static void in_steps(void *(*function)(void *), int threads, int steps)
{
	for (int step = 0; step < steps; step++) {
		pthread_t started[2];
		for (int i = 0; i < threads; i++)
			pthread_create(&started[i], NULL, function, i ? started : NULL);
		for (int i = 0; i < threads; i++)
			pthread_join(started[i], NULL);
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static void shares(void)
{
	in_steps(share, 2, STEPS);
	printf("first %.6f\nsecond %.6f\n", 1e-9 * (double)nanoseconds[0], 1e-9 * (double)nanoseconds[1]);
}

static pthread_key_t key;

static void exchange(void *unused)
{
	int number = 0;
	(void)unused;
	MPI_Sendrecv_replace(&number, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Once now, and once in a destructor. */
static void *talk(void *unused)
{
	exchange(NULL);
	pthread_setspecific(key, &key);
	return unused;
}

/* The middle third is not recorded. */
static void talkers(void)
{
	pthread_key_create(&key, exchange);
	for (int third = 0; third < 3; third++) {
		MPI_Pcontrol(third != 1);
		in_steps(talk, 1, STEPS);
	}
}

static void *lead(void *unused)
{
#pragma omp parallel num_threads(2)
	used();
	return unused;
}

static void leaders(void)
{
	in_steps(lead, 1, STEPS);
}

static void *die(void *unused)
{
	static int lives;
	if (++lives == STEPS)
		kill(getpid(), SIGKILL);
	return unused;
}

static void killed(void)
{
	in_steps(die, 1, STEPS);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{"shares", shares}, {"talkers", talkers}, {"leaders", leaders}, {"killed", killed}, {0}};
	return run_modes(argc, argv, modes);
}
