#include "monitor/record/launch/pvm_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/temporary.h"
#include "monitor/part/clock.h"
#include "monitor/part/pvm.h"
#include "monitor/record/gather/folders.h"
#include "monitor/record/launch/pvm_keeper.h"

enum { NOT_FOUND = 127 };

static struct temporary folder;
static const char *trace_path;
static pid_t keeper;

/* pvmd.UID has the daemon's address, and pvml.UID is its log. */
static const char *daemon_file(const char *kind)
{
	const char *parent = getenv("PVM_TMP"), *machine = getenv("PVM_VMID");
	return word_format("%s/%s.%u%s%s", parent ? parent : "/tmp", kind, geteuid(), machine ? "." : "",
			   machine ? machine : "")
		->text;
}

/* A daemon that was killed leaves its address behind. One that is no socket's path is taken on trust. */
bool daemon_answers(void)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	if (getenv("PVMSOCK"))
		snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("PVMSOCK"));
	else
		read_start(daemon_file("pvmd"), address.sun_path, sizeof address.sun_path);
	if (*address.sun_path != '/')
		return *address.sun_path;
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool answers = fd >= 0 && (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN);
	if (fd >= 0)
		close(fd);
	return answers;
}

static void set_places(const char *program)
{
	const char *here = getcwd(NULL, 0) ?: ".", *slash = strrchr(program, '/');
	struct buffer path = {0};
	if (getenv("PVM_PATH"))
		buffer_print(&path, "%s:", getenv("PVM_PATH"));
	if (slash)
		buffer_print(&path, "%s/%.*s:", *program == '/' ? "" : here, (int)(slash - program), program);
	buffer_print(&path, "%s:$HOME/pvm3/bin/$PVM_ARCH:$PVM_ROOT/bin/$PVM_ARCH:%s", here,
		     getenv("PATH") ?: "/usr/bin");
	setenv("PVM_PATH", must_alloc(path.data), 1);
	setenv("PVM_WD", here, 0);
}

static void __attribute__((noreturn)) become_daemon(const char *program, int ready)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(ready, STDOUT_FILENO);
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDERR_FILENO);
	set_places(program);
	if (getenv("PVM_ROOT"))
		execl(path_in(getenv("PVM_ROOT"), "lib/pvmd"), "pvmd", "-nlocalhost", (char *)NULL);
	execlp("pvmd", "pvmd", "-nlocalhost", (char *)NULL);
	_exit(NOT_FOUND);
}

static int halt(void)
{
	int status = keeper_end(keeper);
	keeper = 0;
	return status;
}

static int explain_failure(void)
{
	char log[ADDRESS_BYTES * 2] = "";
	int status = halt();
	read_start(daemon_file("pvml"), log, sizeof log);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
		return fault("--pvm: cannot run pvmd; install PVM (the package pvm), or set PVM_ROOT");
	return fault("--pvm: pvmd did not start: %.*s", (int)strcspn(log, "\n"), *log ? log : "it left no log");
}

/* As private as the daemon's own log. */
static FILE *create_log(const char **path)
{
	int fd = -1;
	for (unsigned n = 0; fd < 0 && (!n || errno == EEXIST); n++) {
		*path = word_format(n ? "%s.%u.log" : "%s.log", trace_path, n)->text;
		fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	return fd < 0 ? NULL : fdopen(fd, "w");
}

/* A line of a task is "[t80040000] DATE TIME [t40003] TEXT". */
static void keep_task_lines(void)
{
	FILE *log = fopen(daemon_file("pvml"), "re"), *copy = NULL;
	if (!log)
		return;
	const char *path = NULL;
	char *line = NULL;
	for (size_t room = 0; getline(&line, &room, log) > 0;) {
		const char *text = strstr(line, " [t");
		if (text && !path)
			copy = create_log(&path);
		if (text && copy)
			fputs(text + 1, copy);
	}
	if (copy && fclose(copy) == 0)
		say("what the spawned tasks printed is in %s", path);
	else if (path)
		say("cannot keep what the spawned tasks printed in %s: %m", path);
	free(line);
	fclose(log);
}

/* The folder is not under TMPDIR: PVM's buffers hold only short paths. It lasts until the keeper, a fork, has ended. */
int daemon_start(const char *program, const char *output)
{
	if (!geteuid() && !getenv("PVM_ALLOW_ROOT"))
		return fault("--pvm: PVM does not run as root unless PVM_ALLOW_ROOT is set");
	int ready[2];
	if (temporary_folder(&folder, "/tmp/aimsfs-pvm-") < 0 || pipe2(ready, O_CLOEXEC) < 0)
		return fault("--pvm: cannot make a folder for the daemon in /tmp: %m");
	trace_path = output;
	setenv("PVM_TMP", folder.path, 1);
	unsetenv("PVMSOCK");
	pid_t pid = keeper_fork(ready[1], keep_task_lines);
	if (!pid)
		become_daemon(program, ready[1]);
	if (pid < 0)
		return fault("--pvm: cannot start pvmd: %m");
	keeper = pid;
	close(ready[1]);
	char address[ADDRESS_BYTES];
	ssize_t length = read(ready[0], address, sizeof address);
	close(ready[0]);
	return length > 0 ? 0 : explain_failure();
}

void daemon_stop(void)
{
	if (keeper)
		halt();
	temporary_remove(&folder);
}
