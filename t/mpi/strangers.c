/* What a stray message or collective of the monitor would upset, for a job in which some ranks lack it. */
#include "ledger.h"

int main(void)
{
	MPI_Request request;
	MPI_Status status;
	MPI_Comm copy;
	int sum, stray;
	begin();
	MPI_Iallreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
	MPI_Wait(&request, IGNORE);
	took_part("Iallreduce", -1, 4, 4);
	CLAIM(sum == size);
	MPI_Sendrecv(out, 9, MPI_BYTE, next, 1, in, 99, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
	passed(1, 9);
	CLAIM(status.MPI_SOURCE == previous && status.MPI_TAG == 1);
	MPI_Comm_dup(WORLD, &copy);
	barrier(copy);
	MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &stray, IGNORE);
	CLAIM(!stray);
	MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
	CLAIM(MPI_Send(out, 1, MPI_INT, next, -4, copy));
	return MPI_Finalize();
}
