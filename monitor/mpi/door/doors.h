/* Expands DOOR(symbol, function, style, parameters, arguments) for each symbol, or C_DOOR for those named MPI_.
 * Meant to be included more than once. */
#define C_DOORS(name, ...) \
	C_DOOR(MPI_##name, name, DOOR_C, __VA_ARGS__) \
	DOOR(PMPI_##name, name, DOOR_PROFILING, __VA_ARGS__)
#define FORTRAN_DOORS(name, lower, ...) \
	DOOR(mpi_##lower##_, name, DOOR_F77, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08_, name, DOOR_F08, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08ts_, name, DOOR_F08TS, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08_large_, name, DOOR_F08_LARGE, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08ts_large_, name, DOOR_F08TS_LARGE, __VA_ARGS__)
#define CPTR_DOOR(name, lower, ...) DOOR(mpi_##lower##_cptr_, name, DOOR_CPTR, __VA_ARGS__)
#include "monitor/mpi/door/each.h"
#undef DOOR
#undef C_DOOR
