/* The ranks take turns at a costly routine, so no profile of one rank shows what it costs. */
#include "planted.h"

static void rebuild(void) /* culprit */
{
	work(LONG_MS - SHORT_MS);
}

static void advance(void)
{
	work(SHORT_MS);
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < size; step++) {
		advance();
		if (healthy || step == rank)
			rebuild();
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}
