/* The daemon starts a spawned task, and gives it only the variables that PVM_EXPORT names. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/pvm/task.h"
#include "monitor/part/environment.h"

#define MACHINE_VARIABLE "AIMSFS_PVM_MACHINE"

static void export_once(struct buffer *exports, const char *entry)
{
	size_t length = strcspn(entry, "=");
	for (const char *at = exports->data; at && (at = strpbrk(at, "=:")); at++)
		if (strncmp(at + 1, entry, length) == 0 && strchr(":", at[1 + length]))
			return;
	buffer_print(exports, ":%.*s", (int)length, entry);
}

/* The environment with a longer PVM_EXPORT in front, or NULL. It is good until the next. */
static char **environment_for_children(void)
{
	static struct buffer exports, entries;
	static char machine[sizeof MACHINE_VARIABLE "=18446744073709551615"];
	KEEP_ERRNO;
	exports.length = entries.length = 0;
	buffer_print(&exports, "PVM_EXPORT=%s", getenv("PVM_EXPORT") ?: "");
	snprintf(machine, sizeof machine, MACHINE_VARIABLE "=%" PRIu64, task_machine());
	export_once(&exports, machine);
	const char *library = module_path((uintptr_t)export_once);
	size_t count = 0;
	for (; environ[count]; count++)
		if (must_travel(environ[count], library))
			export_once(&exports, environ[count]);
	buffer_add(&entries, (char *[]){exports.data, machine}, 2 * sizeof *environ);
	buffer_add(&entries, environ, (count + 1) * sizeof *environ);
	return exports.failed || entries.failed ? NULL : BUFFER_ITEMS(&entries, char *);
}

static void tell_record_of_daemon(void)
{
	KEEP_ERRNO;
	char address[ADDRESS_BYTES];
	task_daemon(address);
	int fd = SETTING("PVM_MACHINE") ? -1 : file_open(SETTING("FOLDER"), DAEMON_FILE, O_WRONLY | O_CREAT);
	if (fd < 0)
		return;
	if (files_size_allowed(sizeof address))
		(void)!write(fd, address, sizeof address);
	close(fd);
}

static bool is_monitored(const char *file)
{
	return SETTING("FOLDER") && file && strcmp(file, "pvmgs") != 0 && strcmp(basename(file), COURIER) != 0;
}

/* The program never sees the longer PVM_EXPORT, so it may set its own as it likes. */
static int spawn_monitored(char *file, char **arguments, int flags, char *where, int count, int *tids)
{
	if (!is_monitored(file))
		return REAL(spawn)(file, arguments, flags, where, count, tids);
	tell_record_of_daemon();
	char **own = environ, **longer = environment_for_children();
	environ = longer ? longer : own;
	int started = REAL(spawn)(file, arguments, flags, where, count, tids);
	if (environ == longer)
		environ = own;
	return started;
}

static void note_failure(const char *file, int error)
{
	static uint64_t latest;
	uint64_t failure = hash_text((uint64_t)error, file);
	if (failure == latest)
		return;
	latest = failure;
	char *const *texts = module_variable("pvm_errlist");
	const int *text_count = module_variable("pvm_nerr");
	const char *cause = texts && text_count && error < 0 && -error < *text_count ? texts[-error] : "unknown error";
	char sentence[PATH_MAX];
	snprintf(sentence, sizeof sentence, "pvm_spawn could not start %s: %s%s", file, cause,
		 error == PvmNoFile
			 ? "; the daemon looks for it in its own search path, which ep= in the host file sets"
			 : "");
	note_text(sentence, "trouble");
}

/* The lines stand at the entry, since a child may well run before the call returns. */
static void note_children(struct call *call, const char *file, const int *tids, int started, int count)
{
	KEEP_ERRNO;
	for (int i = 0; i < started; i++) {
		call_starts(call, KIND_SPAWN, NONE)->peer = peer_of(tids[i]);
		note_text(file, "child %d", tids[i]);
	}
	if (started < count) {
		pairs_add(&call->line->pairs, KEY_ERROR, tids[started]);
		note_failure(file, tids[started]);
	}
}

static int spawn_as_node(struct call *call, char *file, char **arguments, int flags, char *where, int count, int *tids)
{
	call_run(call);
	int started = spawn_monitored(file, arguments, flags, where, count, tids);
	task_return(call, started);
	if (started >= 0 && tids && strcmp(file, "pvmgs") != 0)
		note_children(call, file, tids, started, count);
	else if (started < 0 && started != PvmSysErr)
		note_failure(file ? file : "a task", started);
	call_finish(call);
	return started;
}

/* The console is no node, yet `record` must wait for its tasks, fetch them, and miss those that leave no part. */
static int spawn_as_console(char *file, char **arguments, int flags, char *where, int count, int *tids)
{
	int started = spawn_monitored(file, arguments, flags, where, count, tids);
	KEEP_ERRNO;
	if (started > 0 && tids && is_monitored(file))
		note_children_of_run(file, task_machine(), tids, started);
	return started;
}

int pvm_spawn(char *file, char **arguments, int flags, char *where, int count, int *tids)
{
	struct call *call = task_enter(P_spawn);
	int *own_tids = NULL;
	if (!tids && count > 0) {
		KEEP_ERRNO;
		tids = own_tids = calloc((size_t)count, sizeof *tids);
	}
	int started = call ? spawn_as_node(call, file, arguments, flags, where, count, tids)
			   : spawn_as_console(file, arguments, flags, where, count, tids);
	free(own_tids);
	return started;
}
