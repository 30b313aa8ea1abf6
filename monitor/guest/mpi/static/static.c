/* For a static program, in place of the hooks, lookup.c and backends.c: the linker has found MPI's symbols. */
#include "monitor/guest/core/modules.h"
#include "monitor/guest/mpi/backend/real.h"
#include "monitor/guest/mpi/launcher/store.h"

extern const struct backend BACKEND;
const struct backend *const backends[] = {&BACKEND, NULL};

// NOLINTBEGIN(bugprone-reserved-identifier)
#ifdef OPEN_MPI
extern any_call __real_PMIx_Put __attribute__((weak)), __real_PMIx_Get __attribute__((weak));
int __real_PMIx_Commit(void) __attribute__((weak));

/* Wrapped only to be found: a plain reference fails where libmpi has it from a library of its own. */
int __wrap_PMIx_Get(intptr_t process, intptr_t key, intptr_t directives, intptr_t count, intptr_t value)
{
	return __real_PMIx_Get(process, key, directives, count, value);
}

int __wrap_PMIx_Put(uint8_t scope, const char *key, void *value)
{
	pmix_putting(scope, key);
	return __real_PMIx_Put(scope, key, value);
}

int __wrap_PMIx_Commit(void)
{
	pmix_committing(__real_PMIx_Commit, "");
	return __real_PMIx_Commit();
}
#else
ssize_t __write(int fd, const void *bytes, size_t length);

/* Hidden, so only what is linked into the executable comes here. */
__attribute__((weak, visibility("hidden"))) ssize_t write(int fd, const void *bytes, size_t length)
{
	pmi_writing(fd, bytes, length);
	return __write(fd, bytes, length);
}
#endif

/* Under --wrap a function's name leads to its entry point. */
#define LINKED(name) extern typeof(name) __real_##name __attribute__((weak));
#include "linked.h"
#undef LINKED
// NOLINTEND(bugprone-reserved-identifier)

static const struct linked_symbol {
	const char *name;
	void *address, *unwrapped;
} symbols[] = {
#define LINKED(name) {#name, (void *)&(name), (void *)&__real_##name},
#define PLAIN(name) {#name, (void *)&(name), NULL},
#include "linked.h"
#ifdef OPEN_MPI
	{"PMIx_Put", NULL, __real_PMIx_Put},
	{"PMIx_Get", NULL, __real_PMIx_Get},
	PLAIN(OMPI_C_MPI_DUP_FN) PREDEFINED_LIST(PLAIN)
#else
	PLAIN(MPIR_Dup_fn)
#endif
};

void *module_function(const char *name)
{
	for (const struct linked_symbol *symbol = symbols; symbol < symbols + COUNT(symbols); symbol++)
		if (strcmp(symbol->name, name) == 0)
			return symbol->unwrapped ?: symbol->address;
	return NULL;
}

void *module_function_beside(uintptr_t address, const char *name)
{
	(void)address;
	return module_function(name);
}

void *module_variable(const char *name)
{
	return module_function(name);
}

extern const struct source stacks_source, paths_source;
const struct source *const all_sources[] = {&stacks_source, &paths_source, NULL};
