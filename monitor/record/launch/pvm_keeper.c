#include "monitor/record/launch/pvm_keeper.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 1 };

static void follow(pid_t parent)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
}

/* All signals are blocked, and taken here one at a time. */
static void __attribute__((noreturn)) keep(pid_t child, const sigset_t *all, void (*afterwards)(void))
{
	int status = 0;
	bool asked = false;
	while (waitpid(child, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(all, NULL);
		if (number == SIGTERM && !asked) {
			kill(child, SIGTERM);
			alarm(GRACE_SECONDS);
			asked = true;
		} else if (number == SIGALRM && asked) {
			kill(-child, SIGTERM); /* what the daemon would have sent to its tasks */
			kill(child, SIGKILL);
		}
	}
	afterwards();
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

pid_t keeper_fork(int daemon_fd, void (*afterwards)(void))
{
	pid_t owner = getpid(), keeper = fork();
	if (keeper)
		return keeper;
	sigset_t all, none;
	sigfillset(&all);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGTERM, SIG_DFL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "aims-keeper"); /* `pkill -9 aimsfs` must leave it to do its job */
	follow(owner);
	keeper = getpid();
	pid_t child = fork();
	if (child < 0)
		_exit(EXIT_FAILURE);
	if (child) {
		close(daemon_fd);
		keep(child, &all, afterwards);
	}
	follow(keeper);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

int keeper_end(pid_t keeper)
{
	int status = 0;
	kill(keeper, SIGTERM);
	waitpid(keeper, &status, 0);
	return status;
}
