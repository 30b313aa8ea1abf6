/* The daemon that tasks of this environment would reach, and a private one. */
#pragma once

#include <stdbool.h>

bool daemon_answers(void);

/* Starts one on loopback, and points the environment at it. It finds tasks beside `program`, too. -1 with a fault.
 * However it ends, what its tasks printed is kept beside `output`, and its own files go. */
int daemon_start(const char *program, const char *output);

/* Halts it if it runs, with its tasks. */
void daemon_stop(void);
