#include "monitor/guest/pvm/callers.h"

#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/pvm/functions.h"
#include "monitor/guest/regions/regions.h"
#include "monitor/part/pvm.h"

enum { BINDING_FRAME_MAX = 4096 };

const struct caller *callers[CALLER_BUCKETS];

static bool program_is(const char *name)
{
	return strcmp(program_invocation_short_name, name) == 0;
}

static bool is_daemon(void)
{
	return program_is("pvmd") || program_is("pvmd3");
}

/* A daemon that the command starts may outlive the run, and would hand its settings to the tasks of later ones. */
__attribute__((constructor)) static void keep_daemon_clean(void)
{
	if (!is_daemon())
		return;
	char **kept = environ;
	for (char **entry = environ; *entry; entry++)
		if (!starts_with(*entry, "AIMSFS_"))
			*kept++ = *entry;
	*kept = NULL;
}

static enum caller_kind kind_of(uintptr_t address)
{
	if (!SETTING("FOLDER") || program_is("pvmgs") || program_is("pvm") || program_is(COURIER))
		return CALLER_IGNORED;
	const char *path = module_path(address), *name = path ? basename(path) : "";
	if (starts_with(name, "libpvm3.") || starts_with(name, "libgpvm3."))
		return CALLER_IGNORED;
	bool unclear = module_same(address, (uintptr_t)kind_of) || module_same(address, (uintptr_t)REAL(mytid));
	return unclear ? CALLER_UNCLEAR : CALLER_PROGRAM;
}

/* The calling function, and the call that led to it. */
struct ancestry {
	uintptr_t address, function, site, frame;
};

static _Unwind_Reason_Code climb(struct _Unwind_Context *context, void *data)
{
	struct ancestry *ancestry = data;
	if (ancestry->function) {
		ancestry->site = _Unwind_GetIP(context);
		ancestry->frame = _Unwind_GetCFA(context);
		return _URC_NORMAL_STOP;
	}
	if (_Unwind_GetIP(context) == ancestry->address)
		ancestry->function = _Unwind_GetRegionStart(context);
	return _URC_NO_REASON;
}

/* libfpvm3 is static. Where its names have been stripped, a Fortran program is taken to call PVM only through it. */
static bool is_binding(uintptr_t function)
{
	char *name = function_name(function);
	bool binding =
		name && (strstr(name, "+0x") ? !!module_function("_gfortran_set_args") : starts_with(name, "pvmf"));
	free(name);
	return binding;
}

/* A binding's frame has one size, so the stack is unwound once, and later calls read one word of it. */
static size_t find_site_offset(uintptr_t address, uintptr_t frame)
{
	struct ancestry ancestry = {.address = address};
	_Unwind_Backtrace(climb, &ancestry);
	if (!ancestry.site || ancestry.frame - frame > BINDING_FRAME_MAX || !is_binding(ancestry.function))
		return 0;
	size_t offset = ancestry.frame - frame;
	while (offset && *(const uintptr_t *)(frame + offset - sizeof frame) != ancestry.site)
		offset -= sizeof frame;
	return offset;
}

const struct caller *caller_learn(uintptr_t address, uintptr_t frame)
{
	static const struct caller unknown = {.kind = CALLER_IGNORED};
	KEEP_ERRNO;
	struct caller *caller = malloc(sizeof *caller);
	if (!caller) {
		note_no_memory();
		return &unknown;
	}
	*caller = (struct caller){.address = address, .kind = kind_of(address)};
	if (caller->kind == CALLER_PROGRAM)
		caller->site_offset = find_site_offset(address, frame);
	while (!__atomic_compare_exchange_n(&callers[address % CALLER_BUCKETS], &caller->next, caller, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return caller;
}
