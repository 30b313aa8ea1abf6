#include "monitor/record/launch/job.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/part/clock.h"
#include "monitor/record/launch/witness.h"

enum {
	NAP_NANOSECONDS = 10000000,
	QUIET_SECONDS = 3, /* of waiting, before it is mentioned or, after a signal, given up */
	NOT_RUNNABLE = 126,
	NOT_FOUND = 127,
	SIGNAL_STATUS = 128,
};

static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
static sigset_t watched;

static sigset_t set_of(int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

int job_start(struct job *job, char **command)
{
	sigset_t before;
	watched = set_of(SIGCHLD);
	for (size_t i = 0; i < COUNT(relayed); i++)
		sigaddset(&watched, relayed[i]);
	sigprocmask(SIG_BLOCK, &watched, &before);
	signal(SIGCHLD, SIG_DFL);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &before);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	int error = posix_spawnp(&job->pid, *command, NULL, &attributes, command, environ);
	/* A script without #! is for the shell. */
	if (error == ENOEXEC && (job->pid = fork()) == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		execvp(*command, command);
		_exit(NOT_RUNNABLE);
	}
	posix_spawnattr_destroy(&attributes);
	/* A full quota or a closed terminal must cost an error, not the trace. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	if (!error || (error == ENOEXEC && job->pid > 0))
		return 0;
	job->status = W_EXITCODE(error == ENOENT ? NOT_FOUND : NOT_RUNNABLE, 0);
	return fault("cannot run %s: %s", *command, strerror(error));
}

static bool ends_runs(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* timeout(1) signals us first, and then the group. That is one request. */
static void drop_repeat(int number)
{
	sigset_t only = set_of(number);
	sigtimedwait(&only, NULL, &(struct timespec){0});
}

/* What was sent to our group, as by the terminal, has reached the command already. A second signal would make mpirun
 * leave its ranks behind, and a program write its checkpoint twice. */
static void relay(const struct job *job, struct signal_witness *witness, int number)
{
	bool to_group = witness_saw(witness, number);
	if (to_group)
		drop_repeat(number);
	if (!to_group || getpgid(job->pid) != getpgrp())
		kill(job->pid, number);
}

void job_wait(struct job *job)
{
	struct signal_witness witness = witness_start();
	while (waitpid(job->pid, &job->status, WNOHANG) == 0) {
		int number = sigwaitinfo(&watched, NULL);
		if (number < 0 || number == SIGCHLD)
			continue;
		job->signalled |= ends_runs(number);
		relay(job, &witness, number);
	}
	witness_stop(&witness);
}

bool job_nap(struct job *job)
{
	bool signalled = ends_runs(sigtimedwait(&watched, NULL, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}));
	job->signalled |= signalled;
	return !signalled;
}

void job_wait_for_writers(struct job *job, const struct folders *folders)
{
	int64_t quiet_until = clock_nanoseconds() + QUIET_SECONDS * SECOND;
	for (int count; (count = folders_writers(folders)) && job_nap(job);) {
		if (clock_nanoseconds() < quiet_until)
			continue;
		if (job->signalled)
			return;
		say("waiting for %d recorded %s to end; Ctrl-C keeps what there is", count,
		    count == 1 ? "process" : "processes");
		quiet_until = INT64_MAX;
	}
}

int job_end_alike(const struct job *job)
{
	if (!WIFSIGNALED(job->status))
		return WEXITSTATUS(job->status);
	int number = WTERMSIG(job->status);
	sigset_t only = set_of(number);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would replace the program's */
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return SIGNAL_STATUS + number;
}
