/* Uses an MPI-4 call only if the running MPI has it, as libraries do that are built once for many MPIs. */
#include "ledger.h"

// NOLINTNEXTLINE(readability-redundant-declaration): only newer headers have it
int MPI_Bcast_c(void *, MPI_Count, MPI_Datatype, int, MPI_Comm) __attribute__((weak));

int main(void)
{
	begin();
	int answer = rank ? 0 : 42;
	CLAIM((MPI_Bcast_c ? MPI_Bcast_c(&answer, 1, MPI_INT, 0, WORLD) : MPI_Bcast(&answer, 1, MPI_INT, 0, WORLD)) ==
	      0);
	CLAIM(answer == 42);
	took_part(MPI_Bcast_c ? "Bcast_c" : "Bcast", 0, rank ? 0 : 4, rank ? 4 : 0);
	return MPI_Finalize();
}
