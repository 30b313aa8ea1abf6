/* The entry points: the functions by which a program's MPI calls come in. They know no MPI's types, which lets one
 * library serve all. Every argument of MPI is an integer or a pointer, so an entry point passes them on as machine
 * words: to a typed wrapper in the backend for the MPI that is loaded, or to one that only times the call.
 *
 * A Fortran entry point opens the call and goes on into the MPI's own binding. That converts handles and sentinels and
 * calls MPI_ or PMPI_, whose entry point joins the open call.
 */
#pragma once

#include "monitor/guest/core/call.h"

enum function {
#define FUNCTION(name, ...) F_##name,
#include "monitor/guest/mpi/entry/each.h"
	FUNCTIONS
};

enum entry_style {
	ENTRY_C,
	ENTRY_PROFILING,
	ENTRY_F77,
	ENTRY_CPTR,
	ENTRY_F08,
	ENTRY_F08TS,
	ENTRY_F08_LARGE,
	ENTRY_F08TS_LARGE,
	STYLES
};

typedef int any_call(intptr_t, ...);

struct backend {
	bool (*bind)(void); /* false if mpi_real is of another MPI */
	any_call *wrappers[FUNCTIONS];
};

/* Ends with NULL. */
extern const struct backend *const backends[];

/* The call that is coming in on this thread. */
extern PER_THREAD struct mpi_entry {
	uintptr_t caller;
	unsigned number; /* function * STYLES + style */
} latest_entry;

extern UNEXPORTED any_call *entry_targets[FUNCTIONS * STYLES];
any_call *entry_resolve(unsigned number);

/* The target until that is known. So an entry point calls nothing, and leaves its arguments where they are. */
UNEXPORTED int entry_first(intptr_t first, ...);

ALWAYS_INLINE any_call *entry_pass(unsigned number, uintptr_t caller)
{
	latest_entry = (struct mpi_entry){caller, number};
	return __atomic_load_n(&entry_targets[number], __ATOMIC_ACQUIRE) ?: entry_first;
}

/* The MPI's own PMPI_ functions, and the label of the first function's name. */
extern UNEXPORTED any_call *mpi_real[FUNCTIONS];
extern UNEXPORTED uint32_t mpi_labels;

struct call *mpi_enter_rarely(enum function, uintptr_t frame);

/* NULL if the call is the MPI's own, or the process is not being recorded. */
ALWAYS_INLINE struct call *mpi_enter(enum function function)
{
	struct live_track *track = this_track;
	if (UNLIKELY(!track || track->depth))
		return mpi_enter_rarely(function, FRAME());
	return call_open_at(track, 0, mpi_labels + function, latest_entry.caller, FRAME());
}

struct function_row {
	const char *name;
	uint16_t base; /* itself, without _c */
	uint8_t arguments, fortran_arguments;
	bool typed; /* it has a row in calls.table */
};
extern const struct function_row mpi_functions[FUNCTIONS];

/* The wrapper for calls that need no more than their time. It calls the entry point's function in `entry_reals`. */
int entry_timed(intptr_t first, ...);

/* The function that each entry point stands in for. */
extern any_call *entry_reals[FUNCTIONS * STYLES];

/* Whether the code belongs to MPI or one of its bindings. */
bool mpi_owns(uintptr_t address);

/* Gives the functions their labels in this process's part, if they have none. */
void mpi_label_functions(void);
