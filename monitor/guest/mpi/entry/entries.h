/* Expands DOOR(symbol, function, style, parameters, arguments) for each symbol, or C_ENTRY for those named MPI_.
 * Meant to be included more than once. */
#define C_ENTRIES(name, ...) \
	C_ENTRY(MPI_##name, name, ENTRY_C, __VA_ARGS__) \
	ENTRY(PMPI_##name, name, ENTRY_PROFILING, __VA_ARGS__)
#define FORTRAN_ENTRIES(name, lower, ...) \
	ENTRY(mpi_##lower##_, name, ENTRY_F77, __VA_ARGS__) \
	ENTRY(mpi_##lower##_f08_, name, ENTRY_F08, __VA_ARGS__) \
	ENTRY(mpi_##lower##_f08ts_, name, ENTRY_F08TS, __VA_ARGS__) \
	ENTRY(mpi_##lower##_f08_large_, name, ENTRY_F08_LARGE, __VA_ARGS__) \
	ENTRY(mpi_##lower##_f08ts_large_, name, ENTRY_F08TS_LARGE, __VA_ARGS__)
#define CPTR_ENTRY(name, lower, ...) ENTRY(mpi_##lower##_cptr_, name, ENTRY_CPTR, __VA_ARGS__)
#include "monitor/guest/mpi/entry/each.h"
#undef ENTRY
#undef C_ENTRY
