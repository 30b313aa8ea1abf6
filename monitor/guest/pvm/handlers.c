/* Messages that go to a handler, and never to a receive. PVM tells a handler only its buffer, so each of the program's
 * functions has a stand-in of its own. */
#include "monitor/guest/core/notes.h"
#include "monitor/guest/pvm/messages.h"

typedef int handler(int buffer);

#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define SLOTS(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
enum { HANDLERS_MAX = 64 };

static struct handler_slot {
	handler *function;
	uintptr_t site; /* where it was added */
} slots[HANDLERS_MAX];

static int deliver(const struct handler_slot *slot, int buffer)
{
	struct call *call = task_enter_rarely(P_handler, CALLER_PROGRAM, slot->site, FRAME());
	if (!call)
		return slot->function(buffer);
	call_run(call);
	call_return(call);
	message_received(call, buffer);
	call_finish(call);
	int before = task.handler_depth;
	task.handler_depth = call->track->depth;
	int result = slot->function(buffer);
	task.handler_depth = before;
	return result;
}

#define STAND_IN(octal) \
	static int stand_in_##octal(int buffer) \
	{ \
		return deliver(&slots[octal], buffer); \
	}
SLOTS(STAND_IN)

static handler *stand_in_for(handler *function, uintptr_t site)
{
#define STAND_IN_NAME(octal) stand_in_##octal,
	static handler *const stand_ins[HANDLERS_MAX] = {SLOTS(STAND_IN_NAME)};
	for (int i = 0; i < HANDLERS_MAX; i++)
		if (!slots[i].function || slots[i].function == function) {
			slots[i] = (struct handler_slot){function, site};
			return stand_ins[i];
		}
	TROUBLE("messages to more than %d different handler functions are not recorded", HANDLERS_MAX);
	return function;
}

int pvm_addmhf(int source, int tag, int context, handler *function)
{
	struct call *call = task_enter(P_addmhf);
	if (call) {
		call_run(call);
		return task_finish(call, REAL(addmhf)(source, tag, context, stand_in_for(function, call->site)));
	}
	/* The library adds its own as it enrols. A first call that never returns would leave the task without a tid. */
	if (task.part && task.part == probe.part)
		task_watch_tid();
	return REAL(addmhf)(source, tag, context, function);
}
