/* What a process that is started elsewhere needs of the environment that `aimsfs record` made. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

/* `entry` is NAME=VALUE, and `library` the monitor's path or folder. If that has a space, the monitor is preloaded by
 * its bare name. Without ASAN_OPTIONS a program with that sanitizer refuses to start behind a preloaded library. */
static inline bool must_travel(const char *entry, const char *library)
{
	return !fnmatch("@(AIMSFS_*|LD_PRELOAD|ASAN_OPTIONS)=*", entry, FNM_EXTMATCH) ||
	       (library && strchr(library, ' ') && !fnmatch("LD_LIBRARY_PATH=*", entry, 0));
}
