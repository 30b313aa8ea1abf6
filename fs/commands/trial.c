#include "fs/commands/trial.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/base/temporary.h"
#include "monitor/base/word.h"

enum { NAPS_A_SECOND = 200, LIMIT_SECONDS = 60, GRACE_SECONDS = 10, CAUSE_MAX = 200 };

/* Takes over the descriptor. */
static const char *text_of(int fd)
{
	static char text[WORD_MAX];
	ssize_t length = pread(fd, text, sizeof text, 0);
	close(fd);
	const struct word *word = word_intern(text, strnlen(text, (size_t)GREATER(length, 0)));
	return word ? word->text : "";
}

/* Open MPI puts a line of dashes before its complaints. */
static const char *first_complaint(const char *errors)
{
	errors += strspn(errors, "-*\n ");
	if (starts_with(errors, "aimsfs: "))
		errors += strlen("aimsfs: ");
	size_t length = 0;
	while (length < CAUSE_MAX && !iscntrl((unsigned char)errors[length]) && !starts_with(errors + length, "; "))
		length++;
	return length ? word_intern(errors, length)->text : NULL;
}

static const char *ending(int status)
{
	if (WIFSIGNALED(status))
		return word_format("it died of signal %d", WTERMSIG(status))->text;
	return word_format("its exit status was %d", WEXITSTATUS(status))->text;
}

static void conclude(struct trial *trial, int status)
{
	const char *complaint = first_complaint(text_of(trial->errors));
	trial->pid = 0;
	trial->passed = status == 0;
	trial->output = text_of(trial->out);
	if (trial->naps >= (long)LIMIT_SECONDS * NAPS_A_SECOND)
		complaint = word_format("it did not end within %d s", LIMIT_SECONDS)->text;
	trial->cause = complaint ?: ending(status);
}

static _Noreturn void become(const struct trial *trial, const char *const *words)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(trial->out, STDOUT_FILENO);
	dup2(trial->errors, STDERR_FILENO);
	execv(words[0], (char *const *)words);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", words[0]);
	_exit(EXIT_FAILURE);
}

struct trial trial_start(const char *const *words)
{
	struct trial trial = {.out = scratch_file(), .errors = scratch_file()};
	trial.pid = trial.out < 0 || trial.errors < 0 ? -1 : fork();
	if (trial.pid == 0)
		become(&trial, words);
	if (trial.pid > 0)
		return trial;
	const char *cause = word_format("cannot start %s: %m", words[0])->text;
	conclude(&trial, W_EXITCODE(EXIT_FAILURE, 0));
	trial.cause = cause;
	return trial;
}

bool trial_nap(struct trial *trial)
{
	int status = W_EXITCODE(EXIT_FAILURE, 0);
	if (trial->pid && waitpid(trial->pid, &status, WNOHANG) != 0)
		conclude(trial, status);
	if (!trial->pid)
		return false;
	usleep(1000000 / NAPS_A_SECOND);
	if (++trial->naps == (long)LIMIT_SECONDS * NAPS_A_SECOND)
		kill(trial->pid, SIGTERM);
	if (trial->naps == (long)(LIMIT_SECONDS + GRACE_SECONDS) * NAPS_A_SECOND)
		kill(trial->pid, SIGKILL);
	return true;
}

void trial_stop(struct trial *trial)
{
	if (trial->pid)
		kill(trial->pid, SIGTERM);
	while (trial_nap(trial))
		;
}

struct trial trial_run(const char *const *words)
{
	struct trial trial = trial_start(words);
	while (trial_nap(&trial))
		;
	return trial;
}
