/* Any function may have probes, and so may a signal handler. These take microseconds: they are for rare work. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* There a probe must neither allocate nor lock. */
bool in_signal_handler(void);

/* Whether a signal, or a call that the monitor made, lies between this probe and the program's own work. */
bool monitor_is_interrupted(void);

sigset_t signals_hold(void);
void signals_release(const sigset_t *);

/* Until the end of the block, so that no handler can jump out of it. */
#define HOLD_SIGNALS __attribute__((cleanup(signals_release), unused)) const sigset_t saved_signals = signals_hold()
