/* One rank: polls, then as many messages as the argument says, then a pause. It prints nothing. */
#include "ledger.h"

enum { POLLS = 20000 };

static void to_self(int tag)
{
	MPI_Sendrecv(out, 10, MPI_BYTE, 0, tag, in, 10, MPI_BYTE, 0, tag, WORLD, IGNORE);
}

int main(int argc, char **argv)
{
	MPI_Request request;
	int flag;
	begin();
	MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &request);
	for (int i = 0; i < POLLS; i++)
		MPI_Test(&request, &flag, IGNORE);
	for (int i = 0; i < POLLS; i++)
		MPI_Iprobe(0, 9, WORLD, &flag, IGNORE);
	MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
	MPI_Test(&request, &flag, IGNORE);
	CLAIM(flag);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
		to_self(2);
	if (argc > 2) {
		MPI_Comm comm;
		MPI_Pcontrol(0);
		to_self(3);
		MPI_Comm_dup(WORLD, &comm);
		MPI_Pcontrol(1);
		MPI_Sendrecv(out, 4, MPI_BYTE, 0, 4, in, 4, MPI_BYTE, 0, 4, comm, IGNORE);
	}
	return MPI_Finalize();
}
