#include "monitor/part/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "monitor/part/clock.h"

#define PID_NOTE "\nabout pid "

uint64_t part_of_notes(const char *name)
{
	char *rest;
	uint64_t key = strtoull(name, &rest, 16);
	return strcmp(rest, ".notes") == 0 ? key : 0;
}

static bool is_stopped(const char *notes)
{
	char path[32], status[128] = "";
	const char *pid = strstr(notes, PID_NOTE);
	if (!pid)
		return false;
	snprintf(path, sizeof path, "/proc/%ld/stat", strtol(pid + strlen(PID_NOTE), NULL, 10));
	const char *name_end = read_start(path, status, sizeof status) ? strrchr(status, ')') : NULL;
	return name_end && (!strncmp(name_end, ") T", 3) || !strncmp(name_end, ") t", 3));
}

/* The process takes its lock before it writes its first note. So ours, on notes that have one, is never in its way. */
enum presence presence_of(int folder, const char *notes)
{
	char start[256] = "";
	int fd = openat(folder, notes, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return PRESENCE_UNKNOWN;
	bool has_begun = read(fd, start, sizeof start - 1) > 0;
	bool is_locked = has_begun && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	close(fd);
	if (!is_locked)
		return has_begun ? PRESENCE_GONE : PRESENCE_UNKNOWN;
	return is_stopped(start) ? PRESENCE_STOPPED : PRESENCE_RUNNING;
}
