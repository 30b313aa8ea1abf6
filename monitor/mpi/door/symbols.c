/* Every symbol that the library takes over. */
#include "monitor/mpi/door/door.h"

#define DOOR(symbol, name, style, parameters, arguments) \
	EXPORT int symbol parameters \
	{ \
		return door_pass(F_##name * STYLES + (style), CALLER()) arguments; \
	}

#ifdef LINKED_IN
#define C_DOORS(name, ...) DOOR(MPI_##name, name, DOOR_C, __VA_ARGS__)
#else
#define C_DOORS(name, ...) \
	DOOR(MPI_##name, name, DOOR_C, __VA_ARGS__) \
	DOOR(PMPI_##name, name, DOOR_PROFILING, __VA_ARGS__)

#define FORTRAN_DOORS(name, lower, ...) \
	DOOR(mpi_##lower##_, name, DOOR_F77, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08_, name, DOOR_F08, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08ts_, name, DOOR_F08TS, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08_large_, name, DOOR_F08_LARGE, __VA_ARGS__) \
	DOOR(mpi_##lower##_f08ts_large_, name, DOOR_F08TS_LARGE, __VA_ARGS__)
#define CPTR_DOOR(name, lower, ...) DOOR(mpi_##lower##_cptr_, name, DOOR_CPTR, __VA_ARGS__)
#endif

#include "monitor/mpi/door/each.h"
