/* Any function may have probes, and so may a signal handler. So rare work keeps signals off. */
#pragma once

#include <signal.h>

sigset_t signals_hold(void);
void signals_release(const sigset_t *);

/* Until the end of the block, so that no handler can jump out of it. */
#define HOLD_SIGNALS __attribute__((cleanup(signals_release), unused)) const sigset_t saved_signals = signals_hold()
