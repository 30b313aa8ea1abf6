/* An entry point for each of MPI's symbols, and how calls are led to it: by a hook in the preloaded library, and by the
 * linker in the one that static programs link. */
#include "monitor/guest/hooks/hooks.h"
#include "monitor/guest/mpi/entry/entry.h"
#include "monitor/guest/mpi/launcher/store.h"

#define NUMBER(name, style) (F_##name * STYLES + (style))
#define PASS(name, style) entry_pass(NUMBER(name, style), CALLER())

any_call *entry_reals[FUNCTIONS * STYLES];

#ifdef LINKED_IN
/* A program's own MPI_Send takes the place of the library's. The other symbols need the linker's --wrap. Only the entry
 * point itself refers to the real function, so that the linker can drop the entry points of functions that this MPI
 * lacks. */
#define C_ENTRY(symbol, name, style, parameters, arguments) \
	EXPORT int symbol parameters \
	{ \
		return PASS(name, style) arguments; \
	}
#define ENTRY(symbol, name, style, parameters, arguments) \
	extern any_call __real_##symbol __attribute__((weak)); \
	int __wrap_##symbol parameters \
	{ \
		entry_reals[NUMBER(name, style)] = __real_##symbol; \
		return PASS(name, style) arguments; \
	}
#include "monitor/guest/mpi/entry/entries.h"
#else
#define ENTRY(symbol, name, style, parameters, arguments) \
	static int symbol parameters \
	{ \
		return PASS(name, style) arguments; \
	}
#define C_ENTRY ENTRY
#include "monitor/guest/mpi/entry/entries.h"

#define ENTRY(symbol, name, style, ...) {#symbol, symbol, (void **)&entry_reals[NUMBER(name, style)]},
#define C_ENTRY ENTRY
static const struct hook hooks[] = {
#include "monitor/guest/mpi/entry/entries.h"
};

/* Only MPI's own libraries, for C and for Fortran, have these: neither another tool, nor a stand-in for serial runs. */
static const char *const marks[] = {"PMPI_Wtick", "pmpi_wtick_", "pmpi_barrier_f08_", "pmpir_barrier_f08_", NULL};

static const struct hook_set mpi_hooks = {HOOK_EXPORTS, marks, hooks, COUNT(hooks)};
const struct source mpi_source = {"mpi", .hooks = HOOK_SETS(&mpi_hooks, &pmi_hooks, &pmix_hooks)};
#endif
