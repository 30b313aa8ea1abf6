/* MPI-IO, on two ranks. The library's own messages are not the program's. */
#include "ledger.h"

static void moved(const char *operation, long bytes)
{
	entry("io %d %s %ld\n", node, operation, bytes);
}

int main(void)
{
	MPI_File file;
	MPI_Request request;
	begin();
	MPI_Offset own = 100L * rank;
	MPI_File_open(WORLD, "some data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at(file, own, out, 5, MPI_INT, IGNORE);
	MPI_File_write_at_all(file, own + 20, out, 3, MPI_DOUBLE, IGNORE);
	MPI_File_iwrite_at(file, own + 44, out, 6, MPI_BYTE, &request);
	MPI_Wait(&request, IGNORE);
	MPI_File_write_at_all_begin(file, own + 50, out, 50, MPI_BYTE);
	MPI_File_write_at_all_end(file, out, IGNORE);
	moved("write", 20);
	moved("write", 24);
	moved("write", 6);
	moved("write", 50);
	MPI_File_sync(file);
	barrier(WORLD);
	MPI_File_read_all(file, in, 2, MPI_INT, IGNORE);
	MPI_File_read_at(file, 190, in, 500, MPI_BYTE, IGNORE);
	moved("read", 8);
	moved("read", 10);
	MPI_File_iread_at(file, 0, in, 7, MPI_INT, &request);
	MPI_Wait(&request, IGNORE);
	moved("read", 28);
#ifndef OPEN_MPI /* which hangs in this, or says that it read all */
	MPI_File_iread_at(file, 180, in, 500, MPI_BYTE, &request);
	MPI_Wait(&request, IGNORE);
	moved("read", 20);
#endif
	MPI_File_close(&file);
	MPI_Finalize();
}
