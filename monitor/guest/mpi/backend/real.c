#include "monitor/guest/mpi/backend/real.h"

#include "monitor/guest/core/modules.h"

void *real_function(const char *name)
{
	return module_function_beside((uintptr_t)mpi_real[F_Init], name);
}

#if defined(MPI_ABI_VERSION)
/* A library with another interface may have this function too, and answers -1. */
bool real_bind(void)
{
	int (*get_version)(int *, int *) = real_function("PMPI_Abi_get_version"), major = -1, minor;
	return get_version && get_version(&major, &minor) == MPI_SUCCESS && major == MPI_ABI_VERSION;
}
#elif defined(OPEN_MPI)
struct predefined predefined;

bool real_bind(void)
{
	bool found = real_function("OMPI_C_MPI_DUP_FN");
#define BIND(name) found = found && (predefined.name = module_variable(#name));
	PREDEFINED_LIST(BIND)
	return found;
}
#else
bool real_bind(void)
{
	return real_function("MPIR_Dup_fn");
}
#endif

int error_class(int code)
{
	int class = code;
	if (code != MPI_SUCCESS)
		REAL(Error_class)(code, &class);
	return class;
}

void mpi_failed(struct call *call, int code)
{
	pairs_add(&call->line->pairs, KEY_ERROR, code);
	if (error_class(code) != MPI_ERR_TRUNCATE)
		call_retract(call);
}
