/* Rank 0 writes a large file while the others wait. The twin writes none: on a busy disk one byte can take long. */
#include "planted.h"

enum { BYTES = 16 << 20, COPIES = 8 };
static char array[BYTES];

int main(int argc, char **argv)
{
	begin(argc, argv);
	MPI_File file;
	bool writes = rank == 0 && !healthy;
	int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
	if (writes)
		MPI_File_open(MPI_COMM_SELF, "serial-io.out", mode, MPI_INFO_NULL, &file);
	for (int step = 0; step < STEPS; step++) {
		work(healthy ? LONG_MS : 0);
		for (int copy = 0; copy < COPIES && writes; copy++)
			MPI_File_write_at(file, 0, array, BYTES, MPI_CHAR, MPI_STATUS_IGNORE); /* culprit */
		MPI_Barrier(WORLD);
	}
	if (writes)
		MPI_File_close(&file);
	return MPI_Finalize();
}
