#include "monitor/base/install.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/base/word.h"

/* Unlike realpath, readlink still works when an upgrade has replaced the running program. */
const char *installed(const char *relative)
{
	char path[PATH_MAX] = "";
	if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) {
		say("cannot find the installed tree: /proc/self/exe: %m");
		exit(EXIT_FAILURE);
	}
	for (int up = 0; up < 2 && strrchr(path, '/'); up++)
		*strrchr(path, '/') = 0;
	return word_format("%s/%s", path, relative)->text;
}
