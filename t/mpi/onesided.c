/* One-sided transfers under each kind of synchronization, on three ranks in reverse order. */
#include "ledger.h"

static MPI_Win window;
static int target; /* the rank of `next` in the window */

static void moved(const char *kind, long bytes)
{
	entry("%s %d %d %ld\n", kind, node, next, bytes);
}

static void fenced(void)
{
	MPI_Win_fence(0, window);
	MPI_Put(out, 3, MPI_INT, target, 0, 3, MPI_INT, window);
	MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
	MPI_Get(in, 2, MPI_DOUBLE, target, 64, 2, MPI_DOUBLE, window);
	MPI_Accumulate(out, 5, MPI_INT, target, 128, 5, MPI_INT, MPI_SUM, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	moved("put", 12);
	moved("get", 16);
	moved("acc", 20);
}

static void posted(void)
{
	MPI_Group all, origin, targets;
	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 1, &previous, &origin);
	MPI_Group_incl(all, 1, &next, &targets);
	MPI_Win_post(origin, 0, window);
	MPI_Win_start(targets, 0, window);
	MPI_Put(out, 7, MPI_BYTE, target, 0, 7, MPI_BYTE, window);
	MPI_Win_complete(window);
	MPI_Win_wait(window);
	moved("put", 7);
	barrier(WORLD);
}

static void locked(void)
{
	MPI_Request requests[2];
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
	MPI_Fetch_and_op(out, in, MPI_LONG, target, 0, MPI_SUM, window);
	MPI_Get_accumulate(NULL, 0, MPI_INT, in + 16, 6, MPI_INT, target, 128, 6, MPI_INT, MPI_NO_OP, window);
	MPI_Win_unlock(target, window);
	barrier(WORLD);
	MPI_Win_lock_all(0, window);
	MPI_Rput(out, 9, MPI_BYTE, target, 0, 9, MPI_BYTE, window, &requests[0]);
	MPI_Rget(in, 10, MPI_BYTE, target, 64, 10, MPI_BYTE, window, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Win_flush(target, window);
	MPI_Win_unlock_all(window);
	moved("acc", 8);
	moved("acc", 24);
	moved("put", 9);
	moved("get", 10);
}

int main(void)
{
	MPI_Comm backwards;
	void *memory;
	begin();
	MPI_Comm_split(WORLD, 0, -rank, &backwards);
	target = size - 1 - next;
	MPI_Win_allocate(256, 1, MPI_INFO_NULL, backwards, &memory, &window);
	MPI_Comm_free(&backwards);
	fenced();
	posted();
	locked();
	MPI_Win_set_name(window, "halo");
	MPI_Win_free(&window);
	MPI_Finalize();
}
