#include "monitor/record/launch/pvm.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/base/install.h"
#include "monitor/base/word.h"
#include "monitor/part/pvm.h"
#include "monitor/record/launch/environment.h"
#include "monitor/record/launch/pvm_daemon.h"

/* In a process group of its own, so that it hears of Ctrl-C only from `record`. 0 if it cannot be run. */
static pid_t courier_start(const char *errand, const struct folders *folders)
{
	char *path = path_in(installed("lib/aimsfs"), COURIER),
	     *arguments[] = {path, (char *)errand, folders->local, NULL};
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	pid_t pid;
	int error = posix_spawn(&pid, path, NULL, &attributes, arguments, environ);
	if (error)
		say("cannot run %s: %s; tasks on other hosts will be missing", path, strerror(error));
	posix_spawnattr_destroy(&attributes);
	free(path);
	return error ? 0 : pid;
}

int machine_begin(const struct folders *folders, const char *program, const char *output)
{
	bool wanted = getenv("AIMSFS_PVM");
	if (!HAVE_PVM)
		return wanted ? fault("--pvm: this aimsfs was built without PVM; install pvm-dev and build it again")
			      : 0;
	if (!daemon_answers())
		return wanted ? daemon_start(program, output) : 0;
	pid_t courier = launcher_rank() < 0 ? courier_start("clocks", folders) : 0;
	if (courier)
		waitpid(courier, NULL, 0);
	return 0;
}

/* SIGTERM tells the courier to wait no longer. Only a further signal stops it fetching. */
void machine_collect(struct job *job, const struct folders *folders)
{
	if (access(word_format("%s/" DAEMON_FILE, folders->local)->text, F_OK) < 0)
		return;
	bool hurried = job->signalled;
	pid_t courier = courier_start(hurried ? "fetch" : "finish", folders);
	while (courier && waitpid(courier, NULL, WNOHANG) == 0)
		if (!job_nap(job)) {
			kill(courier, hurried ? SIGKILL : SIGTERM);
			hurried = true;
		}
}
