/* A daemon that is sure to end, with its process group, when this process asks or dies. SIGTERM alone is not enough:
 * pvmd's handler writes to the log, and deadlocks in localtime() if the signal came during another line. So a keeper
 * stands between the two, and kills a daemon that does not go. */
#pragma once

#include <sys/types.h>

/* As fork(), but the caller gets the keeper's id. The daemon has a session of its own, out of Ctrl-C's reach.
 * The keeper closes `daemon_fd`, so that the reader of a pipe sees the daemon's end. After that end it
 * calls `afterwards`. */
pid_t keeper_fork(int daemon_fd, void (*afterwards)(void));

/* Returns a wait status, with the daemon's exit status if it had one. */
int keeper_end(pid_t keeper);
