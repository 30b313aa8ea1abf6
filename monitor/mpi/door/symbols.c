/* A door for each of MPI's symbols, and how calls are led to it: by a hook in the preloaded library, and by the linker
 * in the one that static programs link. */
#include "monitor/hooks/hooks.h"
#include "monitor/mpi/door/door.h"

#define NUMBER(name, style) (F_##name * STYLES + (style))
#define PASS(name, style) door_pass(NUMBER(name, style), CALLER())

any_call *door_reals[FUNCTIONS * STYLES];

#ifdef LINKED_IN
/* A program's own MPI_Send takes the place of the library's. The other symbols need the linker's --wrap. Only the door
 * itself refers to the real function, so that the linker can drop the doors of functions that this MPI lacks. */
#define C_DOOR(symbol, name, style, parameters, arguments) \
	EXPORT int symbol parameters \
	{ \
		return PASS(name, style) arguments; \
	}
#define DOOR(symbol, name, style, parameters, arguments) \
	extern any_call __real_##symbol __attribute__((weak)); \
	int __wrap_##symbol parameters \
	{ \
		door_reals[NUMBER(name, style)] = __real_##symbol; \
		return PASS(name, style) arguments; \
	}
#include "monitor/mpi/door/doors.h"
#else
#define DOOR(symbol, name, style, parameters, arguments) \
	static int symbol parameters \
	{ \
		return PASS(name, style) arguments; \
	}
#define C_DOOR DOOR
#include "monitor/mpi/door/doors.h"

#define DOOR(symbol, name, style, ...) {#symbol, symbol, (void **)&door_reals[NUMBER(name, style)]},
#define C_DOOR DOOR
static const struct hook hooks[] = {
#include "monitor/mpi/door/doors.h"
};

/* Only MPI's own libraries, for C and for Fortran, have these: neither another tool, nor a stand-in for serial runs. */
static const char *const marks[] = {"PMPI_Wtick", "pmpi_wtick_", "pmpi_barrier_f08_", "pmpir_barrier_f08_", NULL};

const struct hook_set mpi_hooks = {HOOK_EXPORTS, marks, hooks, COUNT(hooks)};
#endif
