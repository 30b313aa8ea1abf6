/* Decides, at its first use, where an entry point leads. */
#include <pthread.h>
#include <stdio.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/entry/entry.h"

enum { SYMBOL_BYTES = 64 };

const struct function_row mpi_functions[FUNCTIONS] = {
#define FUNCTION(name, base, ...) {"MPI_" #name, F_##base, __VA_ARGS__},
#include "monitor/guest/mpi/entry/each.h"
};

PER_THREAD struct mpi_entry latest_entry;
any_call *entry_targets[FUNCTIONS * STYLES], *mpi_real[FUNCTIONS];
uint32_t mpi_labels;

static const struct backend *backend;
static pthread_mutex_t resolving = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* The MPI's own PMPI_ function. One without an entry point is looked for in the library that holds `inside`. */
static any_call *find_real(enum function function, any_call *inside)
{
	char symbol[SYMBOL_BYTES];
	snprintf(symbol, sizeof symbol, "P%s", mpi_functions[function].name);
	return entry_reals[function * STYLES + ENTRY_PROFILING]
		       ?: (any_call *)module_function_beside((uintptr_t)inside, symbol);
}

void mpi_label_functions(void)
{
	static uint64_t labelled_part;
	pthread_mutex_lock(&resolving);
	if (probe_start() && labelled_part != probe.part) {
		const char *names[FUNCTIONS];
		for (int i = 0; i < FUNCTIONS; i++)
			names[i] = mpi_functions[i].name;
		mpi_labels = labels_of(names, FUNCTIONS);
		labelled_part = probe.part;
	}
	pthread_mutex_unlock(&resolving);
}

static void choose_backend(void)
{
	any_call *init = mpi_real[F_Init] || !SETTING("FOLDER") ? NULL : find_real(F_Init, NULL);
	if (!init)
		return;
	for (int i = 0; i < FUNCTIONS; i++)
		mpi_real[i] = find_real(i, init);
	/* A copy that was linked into a dynamic program leaves the work to the preloaded one. */
	const char *library = module_path((uintptr_t)init);
	if (!library || strcmp(basename(library), LIBRARY_NAME) == 0)
		return;
	for (const struct backend *const *each = backends; *each && !backend; each++)
		if ((*each)->bind())
			backend = *each;
	if (backend)
		mpi_label_functions();
	else
		probe_say("this build does not know the MPI in %s, so nothing is recorded; build aimsfs with its MPICC",
			  library);
}

static any_call *choose_target(enum function function, enum entry_style style, any_call *real)
{
	if (!backend)
		return real;
	if (style >= ENTRY_F77)
		return entry_timed;
	if (backend->wrappers[function])
		return backend->wrappers[function];
	if (mpi_functions[function].typed)
		TROUBLE("%s is only timed, and what it moves is missing: build aimsfs with this MPI's MPICC",
			mpi_functions[function].name);
	return entry_timed;
}

any_call *entry_resolve(unsigned number)
{
	KEEP_ERRNO;
	/* In a program that has linked the monitor in, MPI_Send is the entry point, and goes on to PMPI_Send. */
	any_call *real = entry_reals[number] = entry_reals[number] ?: find_real(number / STYLES, NULL);
	/* A target is kept for good, so its library must stay loaded. */
	module_function_beside((uintptr_t)real, "PMPI_Init");
	pthread_mutex_lock(&resolving);
	choose_backend();
	any_call *target = choose_target(number / STYLES, number % STYLES, real);
	pthread_mutex_unlock(&resolving);
	__atomic_store_n(&entry_targets[number], target, __ATOMIC_RELEASE);
	return target;
}
