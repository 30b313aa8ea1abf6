/* Notes in each part of the local folder when its process died, which a process that is killed cannot do itself.
 * A process holds the lock on its notes for as long as it lives, so one sleeping thread waits for each lock. */
#pragma once

#include "monitor/record/launch/job.h"

/* Before the job starts. What cannot be watched is only left unknown. */
void watch_start(const struct folders *, const struct job *);

/* Returns once all deaths so far are noted, and with them that the other processes still live. */
void watch_settle(void);
