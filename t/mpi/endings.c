/* Two ranks do some work, and then the run ends in the way that the argument names. */
#include <signal.h>
#include <time.h>

#include "ledger.h"

enum { ROUNDS = 5000 };

static void end_badly(const char *how)
{
	if (strcmp(how, "abort") == 0)
		MPI_Abort(WORLD, 9);
	if (strcmp(how, "crash") == 0)
		raise(SIGSEGV);
	if (strcmp(how, "exit") == 0)
		exit(4);
	if (strcmp(how, "kill") == 0)
		raise(SIGKILL);
	pause(); /* MPI_Abort returns in newer MPICH, and the launcher kills the rank later */
}

/* The signal comes while this rank stands in its receive. */
static void end_later(int number)
{
	timer_t timer;
	timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer);
	timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000000}, NULL);
}

int main(int argc, char **argv)
{
	begin();
	for (int i = 0; i < ROUNDS; i++) {
		MPI_Sendrecv(out, i % 9, MPI_BYTE, rank, 1, in, 9, MPI_BYTE, rank, 1, WORLD, IGNORE);
		sent(rank, 1, i % 9);
		received(rank, 1, i % 9);
	}
	for (int i = 0; i < 20; i++)
		ring(2, i);
	if (argc < 2)
		return MPI_Finalize();
	entry("ready %d\n", getpid());
	if (rank == 1 && strcmp(argv[1], "hang") != 0) {
		while (system("[ $(cat ledger.* | grep -c ready) = 2 ]"))
			usleep(20000);
		usleep(300000);
		if (strstr(argv[1], "-inside"))
			end_later(*argv[1] == 'k' ? SIGKILL : SIGSEGV);
		else
			end_badly(argv[1]);
	}
	MPI_Recv(in, 1, MPI_INT, next, 70 + rank, WORLD, IGNORE); /* the deadlock */
	return MPI_Finalize();
}
