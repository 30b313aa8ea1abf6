#include "monitor/guest/core/stack.h"

#include <link.h>
#include <unwind.h>

#include "monitor/guest/core/call.h"

enum { CALLERS_SEARCHED = 64 };

/* The linker's name for this library's beginning. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static bool lies_in_monitor(uintptr_t address)
{
	uintptr_t start = (uintptr_t)&__ehdr_start;
	const ElfW(Phdr) *headers = (const void *)(start + __ehdr_start.e_phoff);
	for (const ElfW(Phdr) *header = headers; header < headers + __ehdr_start.e_phnum; header++)
		if (header->p_type == PT_LOAD && address - start - header->p_vaddr < header->p_memsz)
			return true;
	return false;
}

struct callers {
	int count;
	bool has_program, has_signal, has_monitor; /* the last only beyond the program's */
};

static _Unwind_Reason_Code look_at_caller(struct _Unwind_Context *caller, void *context)
{
	struct callers *callers = context;
	int was_interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(caller, &was_interrupted);
	bool is_monitor = lies_in_monitor(address);
	callers->has_signal |= was_interrupted;
	callers->has_monitor |= is_monitor && callers->has_program;
	callers->has_program |= !is_monitor;
	return callers->has_signal || ++callers->count == CALLERS_SEARCHED ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static struct callers look_at_callers(void)
{
	KEEP_ERRNO;
	struct callers callers = {0};
	_Unwind_Backtrace(look_at_caller, &callers);
	return callers;
}

bool in_signal_handler(void)
{
	return look_at_callers().has_signal;
}

bool monitor_is_interrupted(void)
{
	struct callers callers = look_at_callers();
	return callers.has_signal || callers.has_monitor;
}

/* The search for the function whose frame holds an address now. */
struct tenancy {
	uintptr_t frame;
	bool has_program, is_wrapper, is_known;
};

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *function, void *context)
{
	struct tenancy *tenancy = context;
	tenancy->is_known = _Unwind_GetCFA(function) > tenancy->frame;
	if (tenancy->is_known)
		return _URC_END_OF_STACK;
	bool is_monitor = lies_in_monitor(_Unwind_GetIP(function));
	tenancy->is_wrapper = is_monitor && tenancy->has_program;
	tenancy->has_program |= !is_monitor;
	return _URC_NO_REASON;
}

/* In doubt it is not: code may lack the tables for unwinding, or have the monitor linked in. */
static bool is_abandoned(const struct call *call)
{
	KEEP_ERRNO;
	struct tenancy tenancy = {.frame = call->frame};
	_Unwind_Backtrace(look_at_frame, &tenancy);
	return tenancy.is_known && tenancy.has_program && !tenancy.is_wrapper;
}

struct call *call_around_program(struct live_track *track, uintptr_t frame)
{
	struct call *call = call_around(track, frame);
	while (call && is_abandoned(call))
		call = call_around(track, call->frame);
	return call;
}
