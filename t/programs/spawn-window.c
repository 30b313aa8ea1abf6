/* The first of two spawned processes is late for the fences of a window that it shares with its parent. */
#include "spawn.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	spawn_and_merge(argv);
	MPI_Win window = open_window(all);
	for (int step = 0; step < 2 * STEPS; step++) {
		work_unevenly(1);
		MPI_Win_fence(0, window); /* culprit */
	}
	MPI_Win_free(&window);
	return part_and_finalize();
}
