/* Rank 2 is still at work when the others have finished. */
#include "planted.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < STEPS; step++)
		work_unevenly(2);
	return MPI_Finalize(); /* culprit */
}
