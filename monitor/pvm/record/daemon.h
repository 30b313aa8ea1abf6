/* The daemon that tasks of this environment would reach, and a private one. */
#pragma once

#include <stdbool.h>

bool daemon_answers(void);

/* Starts one on loopback, and points the environment at it. It finds tasks beside `program`, too. -1 with a fault. */
int daemon_start(const char *program);

/* Halts it if it runs, with its tasks. If they printed anything, its log is kept beside `output`. */
void daemon_stop(const char *output);
