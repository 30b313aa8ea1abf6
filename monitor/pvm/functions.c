#include "monitor/pvm/functions.h"

#include "monitor/probe/modules.h"
#include "monitor/probe/probe.h"

#define FUNCTION_NAME(name, ...) "pvm_" #name,
const char *const function_names[PVM_FUNCTIONS] = {ALL_FUNCTIONS(FUNCTION_NAME)};

void *function_reals[PVM_FUNCTIONS];

static int missing(void)
{
	return PvmSysErr;
}

void *function_find(enum pvm_function function)
{
	void *real = module_function(function_names[function]);
	if (!real) {
		probe_say("the program calls %s, which no loaded library has", function_names[function]);
		return (void *)missing;
	}
	__atomic_store_n(&function_reals[function], real, __ATOMIC_RELAXED);
	return real;
}
