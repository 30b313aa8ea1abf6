/* Each step makes two handles of each kind, and frees only one. Rank 1 also keeps 4 MiB a step.
 * With an argument, all is freed. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 24, BYTES = 4 << 20 };

struct handles {
	MPI_Comm comm;
	MPI_Datatype type;
	MPI_Request plan, send;
	MPI_Win window;
	MPI_File file;
};

#define MAKE(it) \
	MPI_Comm_dup(MPI_COMM_SELF, &it.comm), MPI_Type_contiguous(2, MPI_INT, &it.type), \
		MPI_Recv_init(&rank, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, &it.plan), \
		MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &it.send), \
		MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, &it.window), \
		MPI_File_open(MPI_COMM_SELF, "leaks", MPI_MODE_RDONLY, MPI_INFO_NULL, &it.file)

static void release(struct handles *it)
{
	MPI_Comm_free(&it->comm);
	MPI_Type_free(&it->type);
	MPI_Request_free(&it->plan);
	MPI_Wait(&it->send, MPI_STATUS_IGNORE);
	MPI_Win_free(&it->window);
	MPI_File_close(&it->file);
}

void *volatile kept;

int main(int argc, char **argv)
{
	int rank, got;
	void *base;
	struct handles freed, leaked;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < STEPS; step++) {
		MAKE(freed);
		MAKE(leaked); /* the leak */
		for (int i = 0; i < 2; i++)
			MPI_Recv(&got, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		release(&freed);
		kept = memset(malloc(BYTES), 1, BYTES);
		for (double start = MPI_Wtime(); MPI_Wtime() < start + 0.025;)
			;
		if (argc > 1)
			release(&leaked);
		if (argc > 1 || rank == 0)
			free(kept);
	}
	return MPI_Finalize();
}
