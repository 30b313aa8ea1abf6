/* What a command writes is never more readable than what it has read, or replaces. Like the umask, the limit belongs to
 * the whole process. It only tightens, and only one thread may tighten it. */
#pragma once

#include <sys/types.h>

/* The output will hold or replace something of this file. Pipes, and files without a name, set no limit. */
void privacy_note(int fd);
void privacy_note_path(const char *path);

/* As much of `mode` as a file of this group may have. */
mode_t privacy_mode(mode_t mode, gid_t group);

/* Takes the rest from an open file. Says so if it cannot. */
void privacy_protect(int fd, const char *name);

/* If standard output is an empty file, which the shell has made for this command, it is protected from now on. */
void privacy_cover_stdout(void);
