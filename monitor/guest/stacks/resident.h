/* The source `memory`: the process's resident size over time, and the page faults that go with a sample. */
#pragma once

#include "monitor/guest/stacks/walker.h"

/* For a new part. False if memory is not recorded; the others then do nothing. */
bool resident_start(void);

/* Has the thread's calls take readings. The sampler replaces that with a watch of its own, which does so too. */
void resident_watch(struct live_track *);

/* Each is for a thread that has entered its walker, also in a signal handler. */

/* Records the size, if a reading is due and it has changed. */
void resident_read(struct stack_walker *, int64_t now);

/* Just before a sample: records whether it has caught the thread touching new pages. */
void resident_note_faults(struct stack_walker *);
