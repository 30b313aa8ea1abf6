/* Rank 1 asks first for the piece that rank 0 sends last. */
#include "planted.h"

enum { PIECES = 6, PIECE_MS = 200 };

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int piece = 0, value = 0; piece < PIECES; piece++) {
		int tag = healthy || rank == 0 ? piece : PIECES - 1 - piece;
		if (rank == 0)
			MPI_Send(&value, 1, MPI_INT, 1, tag, WORLD);
		else if (rank == 1)
			MPI_Recv(&value, 1, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE); /* culprit */
		work(PIECE_MS);
	}
	return MPI_Finalize();
}
