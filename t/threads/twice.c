/* Two parallel loops in a row, which gcc -O2 starts from one line. */
#include <mpi.h>

static double values[100000];

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	for (int step = 0; step < 20; step++) {
#pragma omp parallel for num_threads(2)
		for (int i = 0; i < 100000; i++)
			values[i] += i;
#pragma omp parallel for num_threads(2)
		for (int i = 0; i < 100000; i++)
			values[i] /= 3;
	}
	return MPI_Finalize() + (values[0] > 0);
}
