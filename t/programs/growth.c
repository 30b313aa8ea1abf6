/* No fault, but known growth: one routine shares its work, one climbs a tree, and one visits every rank. */
#include <math.h>

#include "planted.h"

static void shared(void)
{
	work(4000.0 / size);
}

static void tree(void)
{
	work(400 * log2(size));
}

static void census(void)
{
	work(200 * size);
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	shared();
	tree();
	census();
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
