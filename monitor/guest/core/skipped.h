/* What calls do while the recording is paused. Messages, collectives and epochs find their partners by their order, so
 * they are counted all the same, and become `skip` lines. A receive that is still open then gets its `post` line. */
#pragma once

#include "monitor/guest/core/track.h"

/* For a silent call that is over: takes the lines that it has left in the track's `unkept`. */
void skipped_take(struct call *);

/* Writes the lines, and ends the pause. */
void skipped_resume(struct live_track *);

/* Writes the lines of a process that ends while it is paused. */
void skipped_end(void);

void skipped_forget(void);
