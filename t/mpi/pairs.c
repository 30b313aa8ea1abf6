/* Messages that are easy to pair wrongly, in the way that the argument names. Each has a size of its own. */
#include "ledger.h"

#if MPI_VERSION >= 4
/* One tag for two partitioned messages and an ordinary one, which the two sides start in opposite orders. */
static void partitioned(void)
{
	MPI_Request pair[2];
	for (int i = 0; i < 2; i++)
		if (rank == 0)
			MPI_Psend_init(out, 2, 100 << i, MPI_BYTE, 1, 5, WORLD, MPI_INFO_NULL, &pair[i]);
		else
			MPI_Precv_init(in + 1000 * i, 1, 200 << i, MPI_BYTE, 0, 5, WORLD, MPI_INFO_NULL, &pair[i]);
	if (rank == 1)
		MPI_Recv(in, 100, MPI_BYTE, 0, 5, WORLD, IGNORE);
	for (int i = 0; i < 2; i++)
		MPI_Start(&pair[i ^ rank]);
	if (rank == 0)
		MPI_Send(out, 7, MPI_BYTE, 1, 5, WORLD);
	for (int i = 0; i < 2 && rank == 0; i++)
		MPI_Pready_range(0, 1, pair[i]);
	for (int i = 0; i < 2; i++) {
		MPI_Wait(&pair[i], IGNORE);
		MPI_Request_free(&pair[i]);
	}
}

static void wildcard(void)
{
	for (int round = 1; round <= 2; round++) {
		MPI_Request request;
		MPI_Isendrecv(out, 10 * round + rank, MPI_BYTE, next, 3, in, 999, MPI_BYTE, MPI_ANY_SOURCE, 3, WORLD,
			      &request);
		MPI_Wait(&request, IGNORE);
		ring(3, 100 * round + rank);
	}
}
#endif

/* Each rank pauses and resumes when it likes. */
static void toggle(unsigned *seed)
{
	static int level = 1;
	if (rand_r(seed) % 4 == 0)
		MPI_Pcontrol(level = !level);
}

/* Three receives are posted, one with wildcards, and completed in reverse after a fourth. */
static void messages_in_pauses(void)
{
	unsigned seed = (unsigned)rank + 1;
	for (int round = 0, serial = 1; round < 150; round++) {
		MPI_Request requests[3];
		for (int i = 0; i < 4; i++, serial++) {
			toggle(&seed);
			if (rank == 0)
				MPI_Send(out, serial, MPI_BYTE, 1, 0, WORLD);
			else if (i == 3)
				MPI_Recv(in, 1000, MPI_BYTE, 0, 0, WORLD, IGNORE);
			else
				MPI_Irecv(in + 1000 * (i + 1), 1000, MPI_BYTE, i == 1 ? MPI_ANY_SOURCE : 0,
					  i == 1 ? MPI_ANY_TAG : 0, WORLD, &requests[i]);
		}
		for (int i = 3; rank == 1 && i-- > 0;) {
			toggle(&seed);
			MPI_Wait(&requests[i], IGNORE);
		}
	}
	MPI_Pcontrol(0);
	ring(0, 900 + rank);
}

static void meet(MPI_Win window, MPI_Group other)
{
	MPI_Barrier(WORLD);
	MPI_Win_fence(0, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	if (rank == 0) {
		MPI_Win_post(other, 0, window);
		MPI_Win_wait(window);
	} else {
		MPI_Win_start(other, 0, window);
		MPI_Win_complete(window);
	}
}

/* Rank 1 alone misses three rounds of five. */
static void meetings_in_a_pause(void)
{
	MPI_Win window;
	MPI_Group all, other;
	void *memory;
	MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &memory, &window);
	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 1, &next, &other);
	for (int round = 0; round < 5; round++) {
		if (rank == 1)
			MPI_Pcontrol(round == 0 || round == 4);
		meet(window, other);
	}
	MPI_Group_free(&all);
	MPI_Group_free(&other);
	MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
	begin();
	CLAIM(argc == 2);
#if MPI_VERSION >= 4
	if (!strcmp(argv[1], "partitioned"))
		partitioned();
	if (!strcmp(argv[1], "wildcard"))
		wildcard();
#endif
	if (!strcmp(argv[1], "messages"))
		messages_in_pauses();
	if (!strcmp(argv[1], "meetings"))
		meetings_in_a_pause();
	return MPI_Finalize();
}
