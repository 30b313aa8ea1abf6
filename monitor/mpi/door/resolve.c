/* Decides, at its first use, where a door leads. */
#include <ctype.h>
#include <pthread.h>
#include <stdio.h>

#include "monitor/mpi/door/door.h"
#include "monitor/probe/modules.h"
#include "monitor/probe/notes.h"

enum { SYMBOL_BYTES = 64, SOME_ERROR = 15 };

const struct function_row mpi_functions[FUNCTIONS] = {
#define FUNCTION(name, base, ...) {"MPI_" #name, F_##base, __VA_ARGS__},
#include "monitor/mpi/door/each.h"
};

PER_THREAD struct door door;
any_call *door_targets[FUNCTIONS * STYLES], *door_reals[FUNCTIONS * STYLES], *mpi_real[FUNCTIONS];
uint32_t mpi_labels;

static const struct backend *backend;
static pthread_mutex_t resolving = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static any_call *find_symbol(enum function function, enum door_style style)
{
	static const char *const endings[STYLES] = {"",	     "",	"_",	       "_cptr_",
						    "_f08_", "_f08ts_", "_f08_large_", "_f08ts_large_"};
	char symbol[SYMBOL_BYTES];
	snprintf(symbol, sizeof symbol, "%s%s%s", style == DOOR_PROFILING ? "P" : "", mpi_functions[function].name,
		 endings[style]);
	for (char *c = symbol; style >= DOOR_F77 && *c; c++)
		if (isupper((unsigned char)*c))
			*c |= 'a' - 'A';
	return (any_call *)module_function(symbol);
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

/* A library without PMPI_ is a stand-in for serial runs, and is left alone. */
static void choose_backend(void)
{
	if (mpi_real[F_Init] || !SETTING("FOLDER") || !find_symbol(F_Init, DOOR_PROFILING))
		return;
	for (int i = 0; i < FUNCTIONS; i++)
		mpi_real[i] = find_symbol(i, DOOR_PROFILING);
	/* A copy that was linked into a dynamic program leaves the work to the preloaded one. */
	const char *library = module_path((uintptr_t)mpi_real[F_Init]);
	if (!library || strcmp(basename(library), LIBRARY_NAME) == 0)
		return;
	for (const struct backend *const *each = backends; *each && !backend; each++) {
		void *mark = module_function((*each)->mark);
		if (mark && module_same((uintptr_t)mark, (uintptr_t)mpi_real[F_Init]) && (*each)->bind())
			backend = *each;
	}
	if (backend)
		mpi_label_functions();
	else
		probe_say("this build does not know the MPI in %s, so nothing is recorded; build aimsfs with its MPICC",
			  library);
}

static int missing(intptr_t first, ...)
{
	(void)first;
	probe_say("the program calls %s, which no loaded library has", mpi_functions[door.number / STYLES].name);
	return SOME_ERROR;
}

static any_call *choose_target(enum function function, enum door_style style, any_call *real)
{
	if (!backend)
		return real;
	if (style >= DOOR_F77)
		return door_timed;
	/* Another tool has MPI_ as well. It keeps working, and its call of PMPI_ is the one recorded. */
	if (!module_same((uintptr_t)real, (uintptr_t)mpi_real[function]))
		return real;
	if (backend->wrappers[function])
		return backend->wrappers[function];
	if (mpi_functions[function].typed)
		TROUBLE("%s is only timed, and what it moves is missing: build aimsfs with this MPI's MPICC",
			mpi_functions[function].name);
	return door_timed;
}

any_call *door_resolve(unsigned number)
{
	KEEP_ERRNO;
	any_call *real = door_reals[number] = find_symbol(number / STYLES, number % STYLES);
	if (!real)
		return missing;
	pthread_mutex_lock(&resolving);
	choose_backend();
	any_call *target = choose_target(number / STYLES, number % STYLES, real);
	pthread_mutex_unlock(&resolving);
	__atomic_store_n(&door_targets[number], target, __ATOMIC_RELEASE);
	return target;
}
