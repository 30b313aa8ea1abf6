/* What the thread's stack says about how it came here. Each question takes microseconds: they are for rare work. */
#pragma once

#include "monitor/guest/core/track.h"

/* There a probe must neither allocate nor lock. */
bool in_signal_handler(void);

/* Whether a signal, or a call that the monitor made, lies between this probe and the program's own work. */
bool monitor_is_interrupted(void);

/* As call_around, for a call that the program's own code makes. It also closes the calls that a longjmp or an exception
 * has left when the program has since gone deeper than they were. */
struct call *call_around_program(struct live_track *, uintptr_t frame);
