#include "monitor/base/signal_sets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool signal_sets_read(pid_t pid, struct signal_sets *sets)
{
	char line[256];
	snprintf(line, sizeof line, "/proc/%d/status", pid);
	FILE *status = fopen(line, "re");
	if (!status)
		return false;
	*sets = (struct signal_sets){0};
	while (fgets(line, sizeof line, status)) {
		if (strncmp(line, "SigPnd:", 7) == 0 || strncmp(line, "ShdPnd:", 7) == 0)
			sets->pending |= strtoull(line + 7, NULL, 16);
		else if (strncmp(line, "SigBlk:", 7) == 0)
			sets->blocked = strtoull(line + 7, NULL, 16);
		else if (strncmp(line, "SigCgt:", 7) == 0)
			sets->caught = strtoull(line + 7, NULL, 16);
	}
	fclose(status);
	return true;
}
