/* Rank 1 is late to make a window. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int *memory;
	MPI_Win window;
	for (int step = 0; step < STEPS; step++)
		work_unevenly(1);
	MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &window); /* culprit */
	MPI_Win_free(&window);
	return MPI_Finalize();
}
