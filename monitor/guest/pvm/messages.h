/* The lines of messages. Those of the daemons and the group server are not the program's, and have none. */
#pragma once

#include "monitor/guest/pvm/task.h"

/* Ends the call with the message that is in this buffer. */
void message_received(struct call *, int buffer);
