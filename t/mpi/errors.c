/* Calls that fail, on two ranks. Only a copy of the world returns errors, so one that the monitor raised is fatal. */
#include <setjmp.h>

#include "ledger.h"

static jmp_buf escape;
static int handled;

static void jump_out(MPI_Comm *comm, int *code, ...)
{
	(void)comm, (void)code;
	handled++;
	longjmp(escape, 1);
}

static void refused(MPI_Comm comm)
{
	MPI_Request request;
	CLAIM(MPI_Send(out, 1, MPI_INT, 99, 1, comm));
	CLAIM(MPI_Send(out, 1, MPI_INT, next, -7, comm));
	CLAIM(MPI_Send(out, -1, MPI_INT, next, 1, comm));
	CLAIM(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 1, comm));
	CLAIM(MPI_Isend(out, 1, MPI_INT, next, -7, comm, &request));
	CLAIM(MPI_Irecv(in, -1, MPI_INT, previous, 1, comm, &request));
	CLAIM(MPI_Recv(in, 1, MPI_INT, 99, 1, comm, IGNORE));
	CLAIM(MPI_Bcast(in, 1, MPI_INT, 99, comm));
	CLAIM(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, comm));
}

/* The MPIs differ in the size that they give a message that was cut short, so the status is the reference. */
static void truncated(MPI_Comm comm)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];
	int bytes;
	MPI_Send(out, 40, MPI_BYTE, next, 2, comm);
	MPI_Send(out, 40, MPI_BYTE, next, 3, comm);
	CLAIM(MPI_Recv(in, 10, MPI_BYTE, previous, 2, comm, statuses));
	MPI_Get_count(statuses, MPI_BYTE, &bytes);
	sent(next, 2, 40);
	received(previous, 2, bytes);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	requests[0] = MPI_REQUEST_NULL;
	MPI_Irecv(in, 10, MPI_BYTE, previous, 3, comm, &requests[1]);
	CLAIM(MPI_Waitall(2, requests, statuses));
	MPI_Get_count(&statuses[1], MPI_BYTE, &bytes);
	sent(next, 3, 40);
	received(previous, 3, bytes);
}

/* Deeper in the stack than the call that was left. */
static __attribute__((noinline)) int end_far_down(void)
{
	volatile char room[9000];
	room[0] = 0;
	ring(5, 5);
	MPI_Finalize();
	return room[0];
}

int main(void)
{
	static MPI_Comm comm;
	MPI_Errhandler handler;
	begin();
	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	refused(comm);
	truncated(comm);
	CLAIM(MPI_Send(out, 1, MPI_INT, 0, 1, MPI_COMM_NULL));
	MPI_Comm_create_errhandler(jump_out, &handler);
	MPI_Comm_set_errhandler(comm, handler);
	if (!setjmp(escape))
		MPI_Send(out, 1, MPI_INT, next, -7, comm);
	CLAIM(handled == 1);
	ring(4, 4);
	if (!setjmp(escape))
		MPI_Send(out, 1, MPI_INT, next, -7, comm);
	return end_far_down();
}
