/* What MPI-4 added, on two ranks. With an argument it has a session and no MPI_Init. */
#include "ledger.h"

#ifdef MPI_SESSION_NULL
static void large_counts(void)
{
#if MPI_VERSION >= 4
	MPI_Request request;
	MPI_Count counts[] = {1, 2};
	MPI_Aint places[] = {0, 8};
	MPI_Irecv_c(in, 100, MPI_INT, previous, 1, WORLD, &request);
	MPI_Send_c(out, 3, MPI_INT, next, 1, WORLD);
	MPI_Wait(&request, IGNORE);
	passed(1, 12);
	MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
	took_part("Allgatherv_c", -1, 4L * (rank + 1), 12);
#endif
}

/* MPICH does not say how much it received. */
static void exchanged(int tag, long bytes)
{
#ifdef OPEN_MPI
	passed(tag, bytes);
#else
	sent(next, tag, bytes);
	entry("recv %d %d %d -\n", node, previous, tag);
#endif
}

static void exchanges(void)
{
	MPI_Request request;
	MPI_Isendrecv(out, 5, MPI_INT, next, 2, in, 5, MPI_INT, previous, 2, WORLD, &request);
	MPI_Wait(&request, IGNORE);
	exchanged(2, 20);
	MPI_Isendrecv_replace(in, 6, MPI_INT, next, 3, previous, 3, WORLD, &request);
	MPI_Wait(&request, IGNORE);
	exchanged(3, 24);
}

static void persistent_collectives(void)
{
	MPI_Request plans[2];
	MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &plans[0]);
	MPI_Bcast_init(in + 100, 3, MPI_INT, 1, WORLD, MPI_INFO_NULL, &plans[1]);
	for (int round = 0; round < 2; round++) {
		MPI_Startall(2, plans);
		MPI_Waitall(2, plans, MPI_STATUSES_IGNORE);
		took_part("Allreduce", -1, 8, 8);
		took_part("Bcast", 1, rank ? 12 : 0, rank ? 0 : 12);
	}
	MPI_Request_free(&plans[0]);
	MPI_Request_free(&plans[1]);
}

static void partitioned(void)
{
	MPI_Request requests[2];
	MPI_Psend_init(out, 4, 3, MPI_INT, next, 4, WORLD, MPI_INFO_NULL, &requests[0]);
	MPI_Precv_init(in, 2, 6, MPI_INT, previous, 4, WORLD, MPI_INFO_NULL, &requests[1]);
	for (int round = 0; round < 2; round++) {
		MPI_Startall(2, requests);
		MPI_Pready_range(0, 3, requests[0]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		passed(4, 48);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static int session_only(void)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;
	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	open_ledger(comm);
	MPI_Sendrecv(out, 7, MPI_BYTE, next, 5, in, 9, MPI_BYTE, MPI_ANY_SOURCE, 5, comm, IGNORE);
	passed(5, 7);
	MPI_Group_free(&group);
	MPI_Comm_free(&comm);
	return MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1)
		return session_only();
	begin();
	large_counts();
	exchanges();
	persistent_collectives();
	partitioned();
	MPI_Finalize();
}
#endif
