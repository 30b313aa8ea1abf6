/* Plain messages on two ranks, each case several times, so that the monitor comes to take its short way. Then all that
 * may turn out unusual while it is on that way. With an argument, it ends in that call, until it is killed. */
#include <signal.h>

#include "ledger.h"

enum { ROUNDS = 4, FEW = 16, MANY = 3000, CALLS_IN_HANDLER = 9000 };

static MPI_Comm backwards;

static void blocking(int round)
{
	MPI_Status status;
	MPI_Send(out, round, MPI_INT, next, round, WORLD);
	MPI_Recv(in, 100, MPI_INT, previous, round, WORLD, IGNORE);
	passed(round, 4L * round);
	MPI_Send(out, 3, MPI_DOUBLE, rank, 10 + round, backwards);
	MPI_Recv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, backwards, &status);
	CLAIM(status.MPI_SOURCE == rank && status.MPI_TAG == 10 + round);
	passed(10 + round, 24);
	MPI_Sendrecv(out, 5, MPI_SHORT, next, 20, in, 100, MPI_SHORT, round % 2 ? MPI_ANY_SOURCE : previous, 20, WORLD,
		     IGNORE);
	passed(20, 10);
	MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 21, WORLD);
	MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 21, WORLD, IGNORE);
}

/* Open MPI gives all these sends one handle. Only the first few of such can be told apart. */
static void exchange(int pairs, int tag)
{
	static MPI_Request requests[2 * MANY];
	for (int i = 0; i < pairs; i++)
		MPI_Irecv(in + 8 * i, 2, MPI_INT, i % 2 ? MPI_ANY_SOURCE : rank, tag, backwards, &requests[2 * i]);
	for (int i = 0; i < pairs; i++) {
		MPI_Isend(out, i % 3, MPI_INT, rank, tag, backwards, &requests[2 * i + 1]);
		passed(tag, i % 3 * 4L);
	}
	MPI_Wait(&requests[2 * (pairs < FEW ? pairs : FEW) - 1], IGNORE);
	MPI_Waitall(2 * pairs, requests, MPI_STATUSES_IGNORE);
}

static void among_others(void)
{
	MPI_Request requests[3];
	MPI_Status statuses[3];
	MPI_Irecv(in, 9, MPI_INT, previous, 40, WORLD, &requests[0]);
	MPI_Ibarrier(WORLD, &requests[1]);
	MPI_Isend(out, 2, MPI_INT, next, 40, WORLD, &requests[2]);
	MPI_Waitall(3, requests, statuses);
	CLAIM(statuses[0].MPI_TAG == 40);
	took_part("Ibarrier", -1, 0, 0);
	passed(40, 8);

	MPI_Irecv(in, 9, MPI_INT, previous, 41, WORLD, &requests[0]);
	MPI_Send(out, 1, MPI_INT, next, 41, WORLD);
	MPI_Request copy = requests[0];
	MPI_Wait(&copy, IGNORE);
	passed(41, 4);

	MPI_Irecv(in, 9, MPI_INT, previous, 42, WORLD, &requests[0]);
	MPI_Cancel(&requests[0]);
	MPI_Wait(&requests[0], IGNORE);
}

static int calls_in_handler;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's type */
static void on_error(MPI_Comm *comm, int *code, ...)
{
	(void)comm, (void)code;
	for (int i = 0; i < calls_in_handler; i++)
		MPI_Barrier(MPI_COMM_SELF);
}

/* The second time, the handler's calls fill the monitor's buffer. */
static void failing(int round)
{
	MPI_Request request;
	calls_in_handler = round == 1 ? CALLS_IN_HANDLER : round % 2;
	CLAIM(MPI_Send(out, 1, MPI_INT, next, -5, WORLD) != MPI_SUCCESS);
	CLAIM(MPI_Isend(out, 1, MPI_INT, next, -5, WORLD, &request) != MPI_SUCCESS);
	CLAIM(MPI_Recv(in, 1, MPI_INT, previous, -5, WORLD, IGNORE) != MPI_SUCCESS);
	for (int i = 0; i < 3 * calls_in_handler; i++)
		took_part("Barrier", -1, 0, 0);
}

/* A handle that comes again must not keep its old meaning. */
static void fresh_communicator(int round)
{
	MPI_Comm comm;
	MPI_Comm_split(WORLD, 0, round % 2 ? -rank : rank, &comm);
	for (int i = 0, other = round % 2 ? rank : next; i < 3; i++) {
		MPI_Sendrecv(out, 1, MPI_INT, other, 50, in, 1, MPI_INT, other, 50, comm, IGNORE);
		passed(50, 4);
	}
	MPI_Comm_free(&comm);
}

static void die(int signal)
{
	(void)signal;
	raise(SIGKILL);
}

static void hang_in(const char *call)
{
	MPI_Request requests[2];
	ring(60, 1);
	ring(60, 1);
	signal(SIGALRM, die);
	alarm(1);
	if (strcmp(call, "MPI_Recv") == 0)
		MPI_Recv(in, 1, MPI_BYTE, previous, 61, WORLD, IGNORE);
	for (int i = 0; i < 2; i++)
		MPI_Irecv(in + i, 1, MPI_BYTE, previous, 62 + i, WORLD, &requests[i]);
	if (strcmp(call, "MPI_Wait") == 0)
		MPI_Wait(&requests[1], IGNORE);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
	MPI_Errhandler handler;
	begin();
	MPI_Comm_split(WORLD, 0, -rank, &backwards);
	MPI_Comm_create_errhandler(on_error, &handler);
	MPI_Comm_set_errhandler(WORLD, handler);
	for (int round = 0; argc > 1 && round < ROUNDS; round++)
		exchange(2, 30);
	if (argc > 1)
		hang_in(argv[1]);
	for (int round = 0; round < ROUNDS; round++) {
		blocking(round);
		exchange(1, 30);
		exchange(FEW / 2, 31);
		exchange(round == 2 ? MANY : FEW / 2 + 1, 32);
		among_others();
		failing(round);
	}
	for (int round = 0; round < ROUNDS; round++)
		fresh_communicator(round);
	MPI_Finalize();
}
