/* How long the threads that the program has started wait for a core, and which cores they have. The kernel forgets a
 * thread's figure when it ends. OpenMP's threads are left out: a team's size tells what they need. */
#pragma once

/* On such a thread, as it ends. */
void queueing_add_own(void);

/* Notes the sums, if there has been such a thread. */
void queueing_note(void);

void queueing_forget(void);
