/* Hooks: how a program's calls reach the monitor.
 *
 * A preloaded library usually exports the names that it wraps. But then a program that probes for one, by a weak
 * reference or with dlsym, finds it even where its own library lacks it, or where there is no such library. So the
 * monitor exports none. When a library that it knows has been loaded, it changes that library's own symbol table in
 * memory, so that each name leads to its wrapper, and mends the slots that the loader has filled already. From then on
 * the loader does the work, by its own rules: lazy binding, dlsym with any handle, versions, RTLD_LOCAL and other tools
 * that come earlier in the search all behave as they do without the monitor. The price is that dladdr has no name for
 * an address inside a hooked function.
 *
 * The monitor hears of new libraries through __gmon_start__, which the C runtime's start-up code in each of them calls
 * after relocation and before any constructor.
 *
 * The alternatives do less. Redirecting slots alone needs wrappers of dlopen and dlsym, which act on their caller's
 * address, and comes too late for constructors. LD_AUDIT never sees a call through a pointer or under -fno-plt.
 */
#pragma once

#include <stddef.h>

#include "monitor/base/fault.h"

/* It takes the function's default version or, without one, its old one, and any other version at the same address.
 * A function that the library lacks, or chooses by an IFUNC, is left alone, and its `real` stays NULL. */
struct hook {
	const char *name;
	void *wrapper; /* NULL only finds the function, for other wrappers of the set to call */
	void **real;   /* gets the library's own function, before the wrapper can be called */
};

enum hook_kind {
	/* What a library defines, for every caller. Of two libraries with one name, the first keeps the wrapper. */
	HOOK_EXPORTS,
	/* Likewise what the executable defines, for calls from libraries. */
	HOOK_PROGRAM_EXPORTS,
	/* What a library calls, for that caller alone. The wrapper calls the function by its name; `real` is unused. */
	HOOK_IMPORTS,
	/* As HOOK_EXPORTS, for a library that any program may have, such as libc. It is hooked only when the process
	 * gets its first track, so launchers and shells pay nothing. Mind that:
	 * - other threads may be inside the library by then, and a wrapper may see the end of what it did not see
	 * begin;
	 * - a forked child keeps the hooks, and has no track;
	 * - the monitor's own calls go straight to the library, as do the library's calls to itself, and calls through
	 *   a pointer that the program has copied before. */
	HOOK_EXPORTS_LATE,
};

struct hook_set {
	enum hook_kind kind;
	const char *const *marks; /* it applies to an object that defines one of these functions. Ends with NULL. */
	const struct hook *hooks;
	size_t count;
};

/* For libc and, before glibc 2.34, for libpthread, which has some of the same functions and then comes first. */
extern const char *const libc_marks[];

#define HOOK_SETS(...) ((const struct hook_set *const[]){__VA_ARGS__, NULL})

/* Hooks the objects that have been loaded since the last call. It runs in every process, perhaps before the C library
 * has started, so it allocates nothing. */
void hooks_update(void);

/* Puts the late hooks in place, also for objects to come. Only its first call does anything. */
void hooks_start_late(void);
