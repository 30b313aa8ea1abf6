#include "monitor/guest/pvm/functions.h"

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/hooks/hooks.h"

#define FUNCTION_NAME(name, ...) "pvm_" #name,
const char *const function_names[PVM_FUNCTIONS] = {ALL_FUNCTIONS(FUNCTION_NAME)};

void *function_reals[PVM_FUNCTIONS];

/* The wrappers have PVM's own names, which stay inside the monitor. */
#define HOOK(name, ...) {"pvm_" #name, pvm_##name, &function_reals[P_##name]},
static const struct hook hooks[] = {WRAPPED_FUNCTIONS(HOOK)};
static const struct hook_set pvm_hooks = {HOOK_EXPORTS, (const char *const[]){"pvm_mytid", "pvm_joingroup", NULL},
					  hooks, COUNT(hooks)};
const struct source pvm_source = {"pvm", .hooks = HOOK_SETS(&pvm_hooks)};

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
