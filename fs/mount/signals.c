#include "fs/mount/signals.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BIT(signal) (1ULL << ((signal)-1))

static const uint64_t ending = BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM);

/* These kill nobody, even with no handler. */
static const uint64_t harmless = BIT(SIGCHLD) | BIT(SIGWINCH) | BIT(SIGURG) | BIT(SIGCONT) | BIT(SIGSTOP) |
				 BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU);

bool reader_must_go(pid_t reader)
{
	char line[256];
	snprintf(line, sizeof line, "/proc/%d/status", reader);
	FILE *status = fopen(line, "re");
	if (!status)
		return true;
	uint64_t pending = 0, blocked = 0, caught = 0;
	while (fgets(line, sizeof line, status)) {
		if (strncmp(line, "SigPnd:", 7) == 0 || strncmp(line, "ShdPnd:", 7) == 0)
			pending |= strtoull(line + 7, NULL, 16);
		else if (strncmp(line, "SigBlk:", 7) == 0)
			blocked = strtoull(line + 7, NULL, 16);
		else if (strncmp(line, "SigCgt:", 7) == 0)
			caught = strtoull(line + 7, NULL, 16);
	}
	fclose(status);
	return pending & ~blocked & (ending | ~(caught | harmless));
}
