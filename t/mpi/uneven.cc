// Rank 1 has 13 times the work in Grid<double>::relax, while Grid<double>::advect is hotter and even.
#include <mpi.h>

#include <numeric>
#include <vector>

namespace flow {
template <typename Real> struct Grid {
	std::vector<Real> cells = std::vector<Real>(50000, 1);

	void relax(int sweeps)
	{
		for (int sweep = 0; sweep < sweeps; sweep++)
			for (size_t i = 1; i < cells.size(); i++)
				cells[i] = 0.5 * (cells[i] + cells[i - 1]);
	}

	// Inlined, GCC's debug information gives half of its loop to relax.
	__attribute__((noinline)) void advect(int sweeps)
	{
		for (int sweep = 0; sweep < sweeps; sweep++)
			cells[0] = std::accumulate(cells.begin(), cells.end(), Real()) / cells.size();
	}
};

__attribute__((noinline)) double total(double part)
{
	MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return part;
}
}

int main(int argc, char **argv)
{
	int rank;
	flow::Grid<double> grid;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	double sum = flow::total(1);
	for (int step = 0; step < 70; step++) {
		grid.relax(rank ? 130 : 10);
		grid.advect(160);
		sum += flow::total(grid.cells.back()); // the wait
	}
	MPI_Finalize();
	return sum < 0;
}
