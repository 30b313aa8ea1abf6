#include "monitor/record/launch/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/signal_sets.h"

/* A batch system signals a job's processes one by one. */
enum { LOOKS = 20, MICROSECONDS_A_LOOK = 5000 };

struct signal_witness witness_start(void)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return (struct signal_witness){0};
	struct signal_witness witness = {.pipe = ends[1]};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(&witness.pid, "cat", &actions, NULL, (char *[]){"cat", NULL}, (char *[]){NULL}) != 0) {
		witness.pid = 0;
		close(ends[1]);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	return witness;
}

void witness_stop(const struct signal_witness *witness)
{
	if (!witness->pid)
		return;
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	close(witness->pipe);
}

static uint64_t pending_at(const struct signal_witness *witness)
{
	struct signal_sets sets;
	return witness->pid && signal_sets_read(witness->pid, &sets) ? sets.pending : 0;
}

/* Nothing but its end clears a signal, so another takes its place. */
static void renew(struct signal_witness *witness)
{
	struct signal_witness next = witness_start();
	next.unasked = witness->unasked | pending_at(witness);
	witness_stop(witness);
	*witness = next;
}

bool witness_saw(struct signal_witness *witness, int number)
{
	for (int i = 0; i < LOOKS && !((witness->unasked | pending_at(witness)) & SIGNAL_BIT(number)); i++)
		usleep(MICROSECONDS_A_LOOK);
	if (pending_at(witness))
		renew(witness);
	bool saw = witness->unasked & SIGNAL_BIT(number);
	witness->unasked &= ~SIGNAL_BIT(number);
	return saw;
}
