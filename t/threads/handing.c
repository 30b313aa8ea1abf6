/* The first thread hands work to a second and waits for it, in each way. On one core, the thread that wakes the other
 * mostly loses the core at once, and then finds nothing left to wait for. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "own.h"

enum { STEPS = 80, YIELDS = 4 };

/* A thread takes its turns through its own gate, which the other opens. */
static struct gate {
	sem_t semaphore;
	pthread_cond_t condition;
	_Atomic int openings;
} gates[2];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*open_gate)(struct gate *), (*pass_gate)(struct gate *, int step);

static void post(struct gate *gate)
{
	sem_post(&gate->semaphore);
}

static void await_post(struct gate *gate, int step)
{
	(void)step;
	sem_wait(&gate->semaphore);
}

static void signal_under_lock(struct gate *gate)
{
	pthread_mutex_lock(&mutex);
	gate->openings++;
	pthread_cond_signal(&gate->condition);
	pthread_mutex_unlock(&mutex);
}

static void await_signal(struct gate *gate, int step)
{
	pthread_mutex_lock(&mutex);
	while (gate->openings == step)
		pthread_cond_wait(&gate->condition, &mutex);
	pthread_mutex_unlock(&mutex);
}

static void wake(struct gate *gate)
{
	gate->openings++;
	syscall(SYS_futex, &gate->openings, FUTEX_WAKE_PRIVATE, 1);
}

static void yield_then_sleep(struct gate *gate, int step)
{
	for (int i = 0; i < YIELDS && gate->openings == step; i++)
		sched_yield();
	while (gate->openings == step)
		syscall(SYS_futex, &gate->openings, FUTEX_WAIT_PRIVATE, step, NULL);
}

static double timed_spin(double milliseconds)
{
	double start = now();
	spin(milliseconds);
	return now() - start;
}

static void *work(void *worked)
{
	for (int step = 0; step < STEPS; step++) {
		pass_gate(&gates[1], step);
		*(double *)worked += timed_spin(1.5);
		open_gate(&gates[0]);
	}
	return NULL;
}

static void hand_out(void (*opener)(struct gate *), void (*passer)(struct gate *, int))
{
	pthread_t worker;
	double worked = 0, prepared = 0, waited = 0;
	open_gate = opener;
	pass_gate = passer;
	for (struct gate *gate = gates; gate < gates + 2; gate++) {
		sem_init(&gate->semaphore, 0, 0);
		pthread_cond_init(&gate->condition, NULL);
	}
	pthread_create(&worker, NULL, work, &worked);
	for (int step = 0; step < STEPS; step++) {
		prepared += timed_spin(3); /* the kernel favours the thread that has had less of the core */
		double start = now();
		open_gate(&gates[1]);
		pass_gate(&gates[0], step);
		waited += now() - start;
		MPI_Barrier(MPI_COMM_WORLD);
	}
	pthread_join(worker, NULL);
	printf("waited %.6f\nworked %.6f\n", waited, worked + prepared);
}

static void posted(void)
{
	hand_out(post, await_post);
}

static void signalled(void)
{
	hand_out(signal_under_lock, await_signal);
}

static void yielded(void)
{
	hand_out(wake, yield_then_sleep);
}

static void tell(const char *what, long result)
{
	printf("%s %ld, errno %d\n", what, result, errno);
	errno = EDOM;
}

/* The sixth argument of each of the last two decides its result. */
static void system_calls(void)
{
	int word = 0;
	struct timespec moment = {0, 1000};
	tell("changed", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL));
	tell("too late", syscall(SYS_futex, &word, FUTEX_WAIT, 0, &moment));
	tell("nowhere", syscall(SYS_futex, NULL, FUTEX_WAIT_PRIVATE, 0, NULL));
	tell("nobody", syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
	for (long last = 0; last < 2; last++) {
		tell("bits", syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &moment, NULL, last));
		tell("offset", syscall(SYS_mmap, NULL, 4096L, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, last) == -1);
	}
}

int main(int argc, char **argv)
{
	return run_modes(argc, argv,
			 (struct mode[]){{"posted", posted},
					 {"signalled", signalled},
					 {"yielded", yielded},
					 {"system", system_calls},
					 {0}});
}
