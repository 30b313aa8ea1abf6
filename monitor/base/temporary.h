/* A temporary file or folder that goes even if this process is killed. A shell, in a session of its own, waits on a
 * pipe that closes when this process and its forks have ended, and then deletes the path. It starts before the path is
 * made, so there is no moment at which a kill leaves something. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct temporary {
	char *path;	/* NULL if there is none */
	int64_t digits; /* at its end, as twelve hexadecimal ones */
	pid_t watcher;
	int pipe;
};

/* Chooses a new path, the prefix and some random digits, and makes nothing. After a kill, all paths that begin with it
 * are deleted. */
void temporary_name(struct temporary *, const char *prefix);

/* Makes a private folder there too. -1 with errno set. */
int temporary_folder(struct temporary *, const char *prefix);

/* Deletes the path with all that is in it, if there is one. */
void temporary_remove(struct temporary *);

/* TMPDIR, or else /tmp. */
const char *scratch_parent(void);

/* A private file with no name under TMPDIR, open for reading and writing. -1 with a fault. */
int scratch_file(void);
