/* The variable that a packed message is named after, in an instrumented source: the largest that went in or came out.
 */
#pragma once

#include "monitor/guest/pvm/task.h"

/* Its label for the active send buffer, or 0. */
uint32_t packed_variable(void);

/* The track's latest line is of the message that is now in the active receive buffer. NULL: it has none. */
void unpacking_begins(struct live_track *);
