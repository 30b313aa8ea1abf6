/* Any function may have probes, and so may a signal handler. So rare work keeps signals off. */
#pragma once

#include <signal.h>

#include "monitor/guest/core/track.h"

sigset_t signals_hold(void);
void signals_release(const sigset_t *);

/* Until the end of the block, so that no handler can jump out of it. A sample that comes on release is ours. */
#define HOLD_SIGNALS \
	AT_OWN_WORK; \
	__attribute__((cleanup(signals_release), unused)) const sigset_t saved_signals = signals_hold()
