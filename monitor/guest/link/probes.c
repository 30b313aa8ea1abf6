/* libaims-probes.a: the functions of aims.h and aimsf.h. They do nothing unless libaims.so has been preloaded. Each
 * executable and shared library has a hidden copy. All is weak, since xinstrument puts a copy in each object that CMake
 * compiles. */
#include <dlfcn.h>
#include <stdint.h>

#include "monitor/guest/link/aims.h"
#include "monitor/guest/link/monitor.h"

#define CALLER __builtin_return_address(0)
#define QUOTE(name) #name
#define NAME_OF(symbol) QUOTE(symbol)
#define ALSO_CALLED(name, alias_name) extern __typeof__(name) alias_name __attribute__((weak, alias(#name)))
#define WEAK __attribute__((weak))

static const struct aims_monitor *monitor;
WEAK int aims_active;

/* COMMON /AIMS_STATE/ AIMS_ON: a CHARACTER, whose size no compiler flag changes, aligned as any common block. */
WEAK _Alignas(64) char aims_state_, aims_state__, aims_state;

/* Before the program's own constructors, which may have probes. */
__attribute__((constructor(101))) static void find_monitor(void)
{
	const struct aims_monitor *found = dlsym(RTLD_DEFAULT, NAME_OF(AIMS_MONITOR));
	if (!found)
		dlerror(); /* or the program's next call would report this failure */
	if (!found || !found->recording())
		return;
	monitor = found;
	aims_active = 1;
	aims_state_ = aims_state__ = aims_state = 'Y';
}

#define PROBE(which, text, length) (monitor ? monitor->probe(which, text, length, CALLER) : 0)
#define COUNT(name, length, value) (monitor ? monitor->count(name, length, value, CALLER) : (void)0)

WEAK int(aims_recording)(void)
{
	return aims_active;
}

WEAK int aims_probe(int probe, const char *text)
{
	return PROBE(probe, text, ENDS_WITH_NUL);
}

WEAK void aims_unwind(int scope)
{
	monitor->unwind(scope);
}

WEAK void aims_land(int scope)
{
	monitor->land(scope);
}

WEAK void(aims_count)(const char *name, double value)
{
	COUNT(name, ENDS_WITH_NUL, value);
}

#define C_PROBE(name, which) \
	WEAK void(name)(const char *text) \
	{ \
		(void)PROBE(which, text, ENDS_WITH_NUL); \
	}

C_PROBE(aims_enter, AIMS_PROBE_ENTER)
C_PROBE(aims_leave, AIMS_PROBE_LEAVE)
C_PROBE(aims_mark, AIMS_PROBE_MARK)

/* Fortran passes a text's length last. Compilers add one underscore to a name, or two; or none, which is for the
 * probes of xinstrument alone, since C has the other names. */
#define FORTRAN_PROBE(name, which) \
	WEAK void name##_(const char *text, int length) \
	{ \
		(void)PROBE(which, text, length); \
	} \
	ALSO_CALLED(name##_, name##__)
#define INSTRUMENTED_PROBE(name, which) \
	FORTRAN_PROBE(name, which); \
	ALSO_CALLED(name##_, name)
#define FORTRAN_COUNT(name, type) \
	WEAK void name##_(const char *text, const type *value, int length) \
	{ \
		COUNT(text, length, (double)*value); \
	} \
	ALSO_CALLED(name##_, name##__)

FORTRAN_PROBE(aims_enter, AIMS_PROBE_ENTER);
FORTRAN_PROBE(aims_leave, AIMS_PROBE_LEAVE);
FORTRAN_PROBE(aims_mark, AIMS_PROBE_MARK);
INSTRUMENTED_PROBE(aims_routine, AIMS_PROBE_ROUTINE);
INSTRUMENTED_PROBE(aims_open, AIMS_PROBE_OPEN);
INSTRUMENTED_PROBE(aims_close, AIMS_PROBE_CLOSE);
INSTRUMENTED_PROBE(aims_join, AIMS_PROBE_JOIN);
INSTRUMENTED_PROBE(aims_buffers, AIMS_PROBE_BUFFERS);
FORTRAN_COUNT(aims_count, double);
FORTRAN_COUNT(aims_count_r8, double);
FORTRAN_COUNT(aims_count_r4, float);
FORTRAN_COUNT(aims_count_i4, int32_t);
FORTRAN_COUNT(aims_count_i8, int64_t);

WEAK void aims_return_(void)
{
	(void)PROBE(AIMS_PROBE_RETURN, "", 0);
}
ALSO_CALLED(aims_return_, aims_return__);
ALSO_CALLED(aims_return_, aims_return);

WEAK int64_t aims_recording_(void)
{
	return aims_active;
}
ALSO_CALLED(aims_recording_, aims_recording__);
