#include "monitor/guest/pvm/task.h"

#include <inttypes.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/parcel.h"

struct task task;
static bool has_enrolled, is_open;

void task_leave(void)
{
	if (is_open)
		note("close");
	is_open = false;
}

/* Only now is it known that the program did not go on to start a daemon itself. */
static void at_exit(void)
{
	if (task.part != probe.part || !files_exist())
		return;
	task_leave();
	if (!has_enrolled && *task.error == PvmSysErr)
		TROUBLE("no PVM daemon answered; start pvmd first, or let `aimsfs record --pvm` start one");
}

static bool begin(void)
{
	KEEP_ERRNO;
	struct task fresh = {.part = probe.part,
			     .tid = -1,
			     .own_tid = module_variable("pvmmytid"),
			     .context = module_variable("pvmmyctx"),
			     .error = module_variable("pvm_errno")};
	if (!fresh.own_tid || !fresh.context || !fresh.error) {
		static bool said;
		if (!said)
			probe_say("this is not PVM 3.4, so its calls are not recorded");
		said = true;
		return false;
	}
	if (!task.part)
		atexit(at_exit);
	task = fresh;
	task.labels = labels_of(function_names, PVM_FUNCTIONS);
	has_enrolled = is_open = false;
	note_usage("start");
	if (!files_at_home())
		part_insure(SETTING("DROP"));
	return true;
}

struct call *task_enter_rarely(enum pvm_function function, enum caller_kind kind, uintptr_t site, uintptr_t frame)
{
	probe_wake();
	struct live_track *track = track_get();
	if (!track || (task.part != probe.part && !begin()))
		return NULL;
	call_around(track, frame);
	if (kind == CALLER_UNCLEAR && track->depth > task.handler_depth)
		return NULL;
	return track->depth < CALL_DEPTH ? call_open(track, task.labels + function, site, frame) : NULL;
}

struct call *task_inside(enum pvm_function function)
{
	struct live_track *track = this_track;
	struct call *call = track && track->depth && task.part == probe.part ? &track->calls[track->depth - 1] : NULL;
	return call && call->name == task.labels + function ? call : NULL;
}

void task_daemon(char address[ADDRESS_BYTES])
{
	char *(*address_file)(void) = module_function("pvmdsockfile");
	const char *given = getenv("PVMSOCK"), *path = given || !address_file ? NULL : address_file();
	memset(address, 0, ADDRESS_BYTES);
	if (given)
		snprintf(address, ADDRESS_BYTES, "%s", given);
	else if (path)
		read_start(path, address, ADDRESS_BYTES);
}

uint64_t task_machine(void)
{
	const char *inherited = SETTING("PVM_MACHINE");
	if (inherited)
		return strtoull(inherited, NULL, 10);
	char address[ADDRESS_BYTES];
	task_daemon(address);
	return machine_key(address);
}

void task_note_tid(void)
{
	KEEP_ERRNO;
	task.tid = *task.own_tid;
	task_leave();
	if (!tid_is_task(task.tid))
		return;
	has_enrolled = is_open = true;
	note("network %" PRIu64 "\naddress %d\nabout tid t%x\nopen", task_machine(), task.tid, task.tid);
}

int64_t items_bytes(int count, int type)
{
	static const uint8_t sizes[] = {
		[PVM_STR] = 1,
		[PVM_BYTE] = 1,
		[PVM_SHORT] = sizeof(short),
		[PVM_USHORT] = sizeof(short),
		[PVM_INT] = sizeof(int),
		[PVM_UINT] = sizeof(int),
		[PVM_LONG] = sizeof(long),
		[PVM_ULONG] = sizeof(long),
		[PVM_FLOAT] = sizeof(float),
		[PVM_CPLX] = 2 * sizeof(float),
		[PVM_DOUBLE] = sizeof(double),
		[PVM_DCPLX] = 2 * sizeof(double),
	};
	return count > 0 && (size_t)type < COUNT(sizes) ? (int64_t)count * sizes[type] : 0;
}
