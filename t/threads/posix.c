/* POSIX threads that wait for each other in each way. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "own.h"

enum { STEPS = 10 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static double waited, released, arrived[STEPS][2];
static int ready;

static void in_pair(void *(*function)(void *))
{
	pthread_t other;
	pthread_create(&other, NULL, function, &other);
	pthread_setname_np(other, "partner");
	function(NULL);
	pthread_join(other, NULL);
}

static void *take_turns(void *is_second)
{
	(void)is_second;
	for (int step = 0; step < STEPS; step++) {
		double asked = now();
		requests++;
		pthread_mutex_lock(&mutex);
		waited += released > asked ? released - asked : 0;
		await_rival(step, STEPS);
		spin(8);
		released = now();
		pthread_mutex_unlock(&mutex);
		spin(1);
	}
	return NULL;
}

static void contended(void)
{
	in_pair(take_turns);
	printf("thread-lock %.6f\n", waited);
}

static void *meet(void *is_second)
{
	for (int step = 0; step < STEPS; step++) {
		spin(is_second ? 12 : 2);
		arrived[step][!!is_second] = now();
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void uneven(void)
{
	double sum = 0;
	pthread_barrier_init(&barrier, NULL, 2);
	in_pair(meet);
	for (const double *at = *arrived; at < *arrived + 2 * STEPS; at += 2)
		sum += at[0] > at[1] ? at[0] - at[1] : at[1] - at[0];
	printf("thread-barrier %.6f\n", sum);
}

static void *hand_over(void *is_second)
{
	for (int step = 0; step < STEPS; step++) {
		spin(is_second ? 12 : 0);
		arrived[step][!!is_second] = now();
		(is_second ? sem_post : sem_wait)(&semaphore);
	}
	return NULL;
}

static void posted(void)
{
	double sum = 0;
	sem_init(&semaphore, 0, 0);
	in_pair(hand_over);
	for (const double *at = *arrived; at < *arrived + 2 * STEPS; at += 2)
		sum += at[1] > at[0] ? at[1] - at[0] : 0;
	printf("thread-idle %.6f\n", sum);
}

static void post(int signal_number)
{
	(void)signal_number;
	sem_post(&semaphore);
}

static void tell(const char *what, int result)
{
	printf("%s %d, errno %d\n", what, result, errno);
	errno = EDOM;
}

static void *wait_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	sem_wait(&semaphore);
	return unused;
}

/* A post that is there must not hide a bad time or a cancellation. The last one comes from a signal's handler. */
static void semaphores(void)
{
	pthread_t thread;
	void *result;
	sem_init(&semaphore, 0, 1);
	tell("bad time", sem_timedwait(&semaphore, &(struct timespec){1, -1}));
	pthread_create(&thread, NULL, wait_cancelled, NULL);
	pthread_join(thread, &result);
	printf("cancelled at once %d\n", result == PTHREAD_CANCELED);
	tell("posted", sem_wait(&semaphore));
	tell("too late", sem_timedwait(&semaphore, &(struct timespec){1, 0}));
	tell("too late", sem_clockwait(&semaphore, CLOCK_MONOTONIC, &(struct timespec){0, 0}));
	signal(SIGALRM, post);
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
	printf("alarmed %d\n", sem_wait(&semaphore));
}

static void *read_pipe(void *ends)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	double start = now();
	if (read(*(int *)ends, &(char){0}, 1) == 1)
		printf("blocked %.6f\n", now() - start);
	return NULL;
}

static void blocked(void)
{
	pthread_t reader;
	int ends[2];
	if (pipe(ends) < 0 || pthread_create(&reader, NULL, read_pipe, ends))
		abort();
	spin(200);
	if (write(ends[1], "", 1) == 1)
		pthread_join(reader, NULL);
}

static long microseconds_off;

/* By the thread's own time on a processor. It adds up the rest of its life. */
static void *work_briefly(void *unused)
{
	struct timespec used = {0};
	double start = now();
	while (used.tv_nsec < 6000000)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	__atomic_fetch_add(&microseconds_off, (long)((now() - start) * 1e6) - used.tv_nsec / 1000, __ATOMIC_RELAXED);
	return unused;
}

static void anew(void)
{
	for (int step = 0; step < 50; step++) {
		pthread_t threads[3];
		for (int i = 0; i < 3; i++)
			pthread_create(&threads[i], NULL, work_briefly, NULL);
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	printf("off %.6f\n", 1e-6 * (double)microseconds_off);
}

static void free_locks(void)
{
	sem_init(&semaphore, 1, 0);
	sem_timedwait(&semaphore, &(struct timespec){1, 0});
	sem_init(&semaphore, 0, 0);
	for (int i = 0; i < 1000; i++) {
		sem_post(&semaphore);
		sem_wait(&semaphore);
		pthread_mutex_lock(&mutex);
		pthread_cond_signal(&condition);
		pthread_mutex_unlock(&mutex);
		pthread_rwlock_rdlock(&rwlock);
		pthread_rwlock_unlock(&rwlock);
	}
}

static void unlock(void *unused)
{
	(void)unused;
	pthread_mutex_unlock(&mutex);
}

static void *sleep_on(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_cleanup_push(unlock, unused);
	for (ready++;;)
		pthread_cond_wait(&condition, &mutex);
	pthread_cleanup_pop(1);
	return NULL;
}

/* One sleeper is cancelled, and the other outlives the program. */
static void sleepers(void)
{
	pthread_t threads[2];
	void *result;
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, sleep_on, NULL);
	for (int seen = 0; seen < 2; pthread_mutex_unlock(&mutex)) {
		spin(1);
		pthread_mutex_lock(&mutex);
		seen = ready;
	}
	spin(100);
	pthread_cond_broadcast(&condition);
	pthread_cancel(*threads);
	pthread_join(*threads, &result);
	printf("cancelled %d\n", result == PTHREAD_CANCELED);
}

static void errors(void)
{
	pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, plain = PTHREAD_MUTEX_INITIALIZER;
	struct timespec past = {1, 0};
	errno = EDOM;
	pthread_mutex_lock(&checked);
	pthread_mutex_lock(&plain);
	pthread_rwlock_wrlock(&rwlock);
	int results[] = {pthread_mutex_lock(&checked), pthread_mutex_timedlock(&plain, &past),
			 pthread_rwlock_rdlock(&rwlock), pthread_cond_timedwait(&condition, &checked, &past),
			 pthread_join(pthread_self(), NULL)};
	int error = errno;
	for (size_t i = 0; i < sizeof results / sizeof *results; i++)
		printf("result %zu %d, errno %d\n", i, results[i], error);
}

/* A mutex that is held must look held to the rest of the C library, whoever took it. */
static void kinds(void)
{
	static const int types[] = {PTHREAD_MUTEX_DEFAULT, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK,
				    PTHREAD_MUTEX_ADAPTIVE_NP};
	for (int i = 0; i < 2 * 5; i++) {
		pthread_mutexattr_t attributes;
		pthread_mutex_t held;
		pthread_mutexattr_init(&attributes);
		if (i % 5 < 4)
			pthread_mutexattr_settype(&attributes, types[i % 5]);
		pthread_mutex_init(&held, &attributes);
		pthread_mutex_lock(&held);
		int is_owner = held.__data.__owner == gettid(), destroyed = pthread_mutex_destroy(&held);
		int again = pthread_mutex_trylock(&held);
		if (!again)
			pthread_mutex_unlock(&held);
		pthread_mutex_unlock(&held);
		printf("kind %d: %d %d %d %d\n", i, is_owner, destroyed, again, pthread_mutex_destroy(&held));
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {{"contended", contended},
					    {"uneven", uneven},
					    {"posted", posted},
					    {"blocked", blocked},
					    {"semaphores", semaphores},
					    {"free", free_locks},
					    {"sleepers", sleepers},
					    {"errors", errors},
					    {"kinds", kinds},
					    {"anew", anew},
					    {0}};
	return run_modes(argc, argv, modes);
}
