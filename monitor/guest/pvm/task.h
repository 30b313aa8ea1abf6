/* This process as a PVM task. libpvm3 serves one thread at a time, so nothing here has a lock. A wrapper is:
 *
 *	struct call *call = task_enter(P_name);		NULL: just call the library
 *	... the lines that it starts ...
 *	call_run(call);
 *	int result = REAL(name)(...);
 *	task_return(call, result);
 *	... the lines that it ends ...
 *	call_finish(call);
 */
#pragma once

#include "monitor/guest/core/call.h"
#include "monitor/guest/pvm/callers.h"
#include "monitor/guest/pvm/functions.h"
#include "monitor/part/pvm.h"

extern struct task {
	uint64_t part;	   /* the rest is of this part: a forked child starts afresh */
	uint32_t labels;   /* that of the first function's name */
	int tid;	   /* as last noted, or -1 */
	int handler_depth; /* the calls around the running message handler */
	/* The library's own variables. */
	const int *own_tid, *context;
	int *error;
} task;

/* The program's call, or NULL for one that PVM makes to itself. */
struct call *task_enter_rarely(enum pvm_function, enum caller_kind, uintptr_t site, uintptr_t frame);

ALWAYS_INLINE struct call *task_enter(enum pvm_function function)
{
	uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
	const struct caller *caller = caller_at(CALLER(), frame);
	if (caller->kind == CALLER_IGNORED)
		return NULL;
	struct live_track *track = this_track;
	if (UNLIKELY(!track || track->depth || task.part != probe.part))
		return task_enter_rarely(function, caller->kind, caller_site(caller, frame), FRAME());
	return call_open(track, task.labels + function, caller_site(caller, frame), FRAME());
}

/* The innermost call that is running, if it is of this function. */
struct call *task_inside(enum pvm_function);

void task_note_tid(void);

/* Almost any call may enrol the process. */
static inline void task_watch_tid(void)
{
	if (UNLIKELY(*task.own_tid != task.tid))
		task_note_tid();
}

/* A call with a negative result has failed, and what it started is taken back. */
static inline void task_return(struct call *call, int result)
{
	call_return(call);
	task_watch_tid();
	if (UNLIKELY(result < 0)) {
		call_retract(call);
		pairs_add(&call->line->pairs, KEY_ERROR, result);
	}
}

/* The whole end of a call that ends no lines. */
static inline int task_finish(struct call *call, int result)
{
	task_return(call, result);
	call_finish(call);
	return result;
}

/* Counts the task as complete, whatever happens to it from here on. */
void task_leave(void);

/* The key of its virtual machine, and the address of its daemon. It must be enrolled. */
uint64_t task_machine(void);
void task_daemon(char address[ADDRESS_BYTES]);

static inline int32_t peer_of(int tid)
{
	return tid_is_task(tid) ? tid : NONE;
}

/* The size of `count` items of a type such as PVM_INT. */
int64_t items_bytes(int count, int type);
