#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The kernel interrupts a request for any signal to the reader. Few programs try `stat` again after EINTR, so work goes
 * on if all that is pending is a child's exit, a resized window, Ctrl-Z or the like. False if that cannot be told. */
bool only_harmless_signals(pid_t reader);
