#include "monitor/mpi/real.h"

#include "monitor/probe/modules.h"

#ifdef OPEN_MPI
struct predefined predefined;

bool real_bind(void)
{
	bool found = true;
#define BIND(name) found &= (predefined.name = module_variable(#name)) != NULL;
	PREDEFINED_LIST(BIND)
	return found;
}
#else
bool real_bind(void)
{
	return true;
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
	pairs_add(&call->line->pairs, KEY_error, code);
	if (error_class(code) != MPI_ERR_TRUNCATE)
		call_retract(call);
}
