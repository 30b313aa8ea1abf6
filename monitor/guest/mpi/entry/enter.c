/* Tells the program's calls from those that MPI makes to itself, and times the ones that need no types. */
#include <stdarg.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/stack.h"
#include "monitor/guest/mpi/entry/entry.h"

enum { ARGUMENTS_MAX = 16, OWNERS_KEPT = 16 };

static bool look_up_owner(uintptr_t address)
{
	static const char *const names[] = {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmca_", "mca_"};
	const char *path = module_path(address);
	for (size_t i = 0; path && i < COUNT(names); i++)
		if (starts_with(basename(path), names[i]))
			return true;
	return module_same(address, (uintptr_t)mpi_real[F_Init]) || module_same(address, (uintptr_t)mpi_owns);
}

bool mpi_owns(uintptr_t address)
{
	static PER_THREAD uintptr_t answers[OWNERS_KEPT]; /* a page, and the answer in its lowest bit */
	uintptr_t page = address >> PAGE_SHIFT, *answer = &answers[page % OWNERS_KEPT];
	if (*answer >> 1 != page)
		*answer = page << 1 | look_up_owner(address);
	return *answer & 1;
}

/* A callback that ends in an MPI call may jump to it, and then seems to call from within MPI. The libraries use
 * their public names only in bindings and MPI-IO, so a call that matters is believed anywhere else. */
static bool is_inner(const struct call *outer, enum function function, struct mpi_entry entry)
{
	if (!mpi_owns(entry.caller))
		return false;
	uint32_t outer_function = outer->name - mpi_labels;
	return entry.number % STYLES != ENTRY_C || !mpi_functions[function].typed || outer->binding ||
	       starts_with(mpi_functions[function].name, "MPI_Type_") ||
	       (outer_function < FUNCTIONS && starts_with(mpi_functions[outer_function].name, "MPI_File_"));
}

static bool joins(const struct call *outer, enum function function, struct mpi_entry entry)
{
	return outer->binding && !outer->joined && !outer->returned && entry.number % STYLES < ENTRY_F77 &&
	       outer->name == mpi_labels + mpi_functions[function].base;
}

struct call *mpi_enter_rarely(enum function function, uintptr_t frame)
{
	struct mpi_entry entry = latest_entry;
	if (!this_track) {
		if (function == F_Init || function == F_Init_thread)
			probe_wake();
		if (!track_get())
			return NULL;
		mpi_label_functions();
	}
	struct call *outer = call_around(this_track, frame);
	if (outer && joins(outer, function, entry)) {
		outer->joined = true;
		return outer;
	}
	if (outer && is_inner(outer, function, entry))
		return NULL;
	if (outer)
		call_around_program(this_track, frame);
	if (this_track->depth < CALL_DEPTH)
		return call_open(this_track, mpi_labels + function, entry.caller, frame);
	TROUBLE("calls nested more than %d deep in callbacks are left out", CALL_DEPTH);
	return NULL;
}

/* Of the call that is coming in. `all` has the first. */
static void take_arguments(intptr_t all[ARGUMENTS_MAX], va_list others)
{
	const struct function_row *row = &mpi_functions[latest_entry.number / STYLES];
	int count = latest_entry.number % STYLES >= ENTRY_F77 ? row->fortran_arguments : row->arguments;
	for (int i = 1; i < count; i++)
		all[i] = va_arg(others, intptr_t);
}

ALWAYS_INLINE int pass_arguments(any_call *target, const intptr_t a[ARGUMENTS_MAX])
{
	return target(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
		      a[15]);
}

int entry_first(intptr_t first, ...)
{
	struct mpi_entry entry = latest_entry;
	intptr_t arguments[ARGUMENTS_MAX] = {first};
	va_list others;
	va_start(others, first);
	take_arguments(arguments, others);
	va_end(others);
	any_call *target = entry_resolve(entry.number);
	latest_entry = entry;
	return pass_arguments(target, arguments);
}

int entry_timed(intptr_t first, ...)
{
	enum function function = latest_entry.number / STYLES;
	bool fortran = latest_entry.number % STYLES >= ENTRY_F77;
	any_call *real = entry_reals[latest_entry.number];
	intptr_t arguments[ARGUMENTS_MAX] = {first};
	va_list others;
	va_start(others, first);
	take_arguments(arguments, others);
	va_end(others);
	struct call *call = mpi_enter(function);
	if (call) {
		call->binding |= fortran;
		call_run(call);
	}
	int result = pass_arguments(real, arguments);
	if (!call)
		return result;
	if (!call->returned)
		call_return(call);
	if (result && !fortran)
		pairs_add(&call->line->pairs, KEY_ERROR, result);
	call_finish(call);
	return result;
}
