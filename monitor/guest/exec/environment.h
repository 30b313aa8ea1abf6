/* Keeps the monitor in the environment of the programs that a job starts. A wrapper script may set LD_PRELOAD anew,
 * unset it, or empty the whole environment. What the monitor needs is then put back, behind what the script chose.
 *
 * An environment stays as it is if it lacks nothing, if it has AIMSFS_KEEP_ENV, if this process is not part of a
 * recorded job, or if the library is out of sight, as after a chroot.
 */
#pragma once

#include <alloca.h>
#include <stddef.h>

/* These two take no lock and no heap, and write only to `room`, so they are safe after vfork and in a signal handler.
 * The first gives the bytes that the second needs, or 0 if the environment is to stay as it is. */
size_t environment_room(char *const *environment);
char **environment_complete(char *const *environment, void *room);

/* Good until the calling function returns. */
#define WITH_MONITOR(environment) \
	({ \
		size_t room = environment_room(environment); \
		room ? environment_complete(environment, alloca(room)) : (environment); \
	})
