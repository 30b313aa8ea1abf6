#include "fs/mount/signals.h"

#include <signal.h>

#include "monitor/base/signal_sets.h"

static const uint64_t ending = SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM);

/* These kill nobody, even with no handler. */
static const uint64_t harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGCONT) |
				 SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU);

bool reader_must_go(pid_t reader)
{
	struct signal_sets sets;
	return !signal_sets_read(reader, &sets) || sets.pending & ~sets.blocked & (ending | ~(sets.caught | harmless));
}
