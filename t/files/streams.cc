// C++ streams open a file through stdio, and then use its descriptor.
#include <fstream>
#include <mpi.h>
#include <string>

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	{
		std::ofstream out("data/text");
		for (int i = 0; i < 20000; i++)
			out << i << ' ' << std::string(i % 5000 ? 3 : 50000, 'x') << '\n';
	}
	{
		std::ifstream in("data/text");
		for (std::string word; in >> word;)
			;
	}
	return MPI_Finalize();
}
