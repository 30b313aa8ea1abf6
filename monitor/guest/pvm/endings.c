/* The calls that end tasks and hosts. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/pvm/task.h"

enum { NAP_MICROSECONDS = 5000 };

static int end_signal(struct call *call, int tid, int number, int result)
{
	task_return(call, result);
	if (result >= 0 && (number == SIGTERM || number == SIGKILL))
		note("victim %d %" PRId64, tid, call->end);
	call->line->peer = result >= 0 ? peer_of(tid) : NONE;
	call_finish(call);
	return result;
}

int pvm_kill(int tid)
{
	struct call *call = task_enter(P_kill);
	if (!call)
		return REAL(kill)(tid);
	call_run(call);
	return end_signal(call, tid, SIGTERM, REAL(kill)(tid));
}

int pvm_sendsig(int tid, int number)
{
	struct call *call = task_enter(P_sendsig);
	if (!call)
		return REAL(sendsig)(tid, number);
	call_run(call);
	return end_signal(call, tid, number, REAL(sendsig)(tid, number));
}

int pvm_exit(void)
{
	struct call *call = task_enter(P_exit);
	if (!call)
		return REAL(exit)();
	call_run(call);
	return task_finish(call, REAL(exit)());
}

/* Whether this process is on the host of `record`, and the run has spawned tasks. */
static bool may_fetch(void)
{
	const char *folder = SETTING("FOLDER");
	int fd = folder ? file_open(folder, DAEMON_FILE, O_RDONLY) : -1;
	return fd >= 0 && close(fd) == 0;
}

static void run_courier(char **arguments)
{
	const char *library = module_path((uintptr_t)run_courier);
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%.*s" COURIER, (int)(basename(library) - library), library);
	int *error = module_variable("pvm_errno"), tid;
	if (!error)
		return;
	int error_before = *error, reporting = REAL(setopt)(PvmAutoErr, 0);
	int output = REAL(setopt)(PvmOutputTid, 0), tracer = REAL(setopt)(PvmTraceTid, 0);
	if (REAL(spawn)(path, arguments, PvmTaskHost | PvmNoSpawnParent, ".", 1, &tid) == 1)
		while (REAL(pstat)(tid) == PvmOk)
			usleep(NAP_MICROSECONDS);
	REAL(setopt)(PvmTraceTid, tracer);
	REAL(setopt)(PvmOutputTid, output);
	REAL(setopt)(PvmAutoErr, reporting);
	*error = error_before;
}

/* Once a host has left the machine nothing can travel from it, so its part of the run is fetched first. Without names,
 * that of every host is. */
static void fetch_before_parting(char **hosts, int count)
{
	KEEP_ERRNO;
	char **arguments = may_fetch() ? calloc((size_t)count + 3, sizeof *arguments) : NULL;
	if (!arguments)
		return;
	arguments[0] = "fetch";
	arguments[1] = SETTING("FOLDER");
	for (int i = 0; i < count; i++)
		arguments[2 + i] = hosts[i];
	run_courier(arguments);
	free(arguments);
}

int pvm_delhosts(char **hosts, int count, int *results)
{
	struct call *call = task_enter(P_delhosts);
	if (call)
		call_run(call);
	if (count > 0)
		fetch_before_parting(hosts, count);
	if (call)
		track_paused(call->track, call->start);
	int result = REAL(delhosts)(hosts, count, results);
	return call ? task_finish(call, result) : result;
}

/* The daemon kills the caller too, so the call is put down as done beforehand. */
int pvm_halt(void)
{
	struct call *call = task_enter(P_halt);
	if (call) {
		call_run(call);
		task_finish(call, 0);
		task_leave();
		note_clock();
		note_usage("finish");
	}
	fetch_before_parting(NULL, 0);
	return REAL(halt)();
}
