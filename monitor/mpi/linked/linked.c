/* For a static program, in place of lookup.c and backends.c: the linker has found MPI's symbols. */
#include "monitor/mpi/real.h"
#include "monitor/probe/modules.h"

extern const struct backend BACKEND;
const struct backend *const backends[] = {&BACKEND, NULL};

#ifdef OPEN_MPI
extern bool ompi_mpi_param_check;
#endif

static const struct symbol {
	const char *name;
	void *address;
} symbols[] = {
#define LINKED(name) {#name, (void *)&(name)},
#include "linked.h"
#ifdef OPEN_MPI
	LINKED(OMPI_C_MPI_DUP_FN) LINKED(ompi_mpi_param_check) PREDEFINED_LIST(LINKED)
#else
	LINKED(MPIR_Dup_fn)
#endif
};

/* MPI_Send is ours, so what it would have been is PMPI_Send. */
void *module_function(const char *name)
{
	for (const struct symbol *symbol = symbols; symbol < symbols + COUNT(symbols); symbol++)
		if (strcmp(symbol->name, name) == 0 || strcmp(symbol->name + 1, name) == 0)
			return symbol->address;
	return NULL;
}

void *module_variable(const char *name)
{
	return module_function(name);
}
