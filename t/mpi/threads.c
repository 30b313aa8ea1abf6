/* Threads, children, callbacks and a late MPI_Finalize, on two ranks. */
#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>

#include "ledger.h"

enum { THREADS = 3, MESSAGES = 3000 };

static MPI_Request started[THREADS][2];
static char rooms[THREADS][16];

static void *chatter(void *argument)
{
	int own = (int)(long)argument;
	for (int i = 0; i < MESSAGES; i++) {
		MPI_Request requests[2];
		MPI_Irecv(rooms[own], 16, MPI_BYTE, rank, own, WORLD, &requests[0]);
		MPI_Isend(out, i % 16, MPI_BYTE, rank, own, WORLD, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		sent(rank, own, i % 16);
		received(rank, own, i % 16);
	}
	MPI_Irecv(rooms[own], 16, MPI_BYTE, previous, 10 + own, WORLD, &started[own][0]);
	MPI_Isend(out, own, MPI_BYTE, next, 10 + own, WORLD, &started[own][1]);
	passed(10 + own, own);
	return NULL;
}

static void children(void)
{
	int status;
	if (fork() == 0)
		exit(7);
	CLAIM(wait(&status) > 0 && WEXITSTATUS(status) == 7);
	CLAIM(WEXITSTATUS(system("exit 5")) == 5);
	ring(20, 20);
}

/* The compiler turns this call into a jump. */
static __attribute__((optimize(2))) int parting_message(MPI_Comm comm, int key, void *value, void *state)
{
	(void)comm, (void)key, (void)value, (void)state;
	ring(21, 21);
	took_part("Barrier", -1, 0, 0);
	return MPI_Barrier(WORLD);
}

static pid_t rank_pid;

static void finalize(void)
{
	if (getpid() == rank_pid)
		MPI_Finalize();
}

int main(void)
{
	int level, key;
	pthread_t threads[THREADS];
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	CLAIM(level == MPI_THREAD_MULTIPLE);
	open_ledger(WORLD);
	rank_pid = getpid();
	atexit(finalize);
	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, chatter, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	MPI_Waitall(2 * THREADS, started[0], MPI_STATUSES_IGNORE);
	children();
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, parting_message, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}
