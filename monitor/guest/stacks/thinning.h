/* Writes a stream anew when it takes too much room. The samples outside the windows become sums by their stack, and
 * readings of memory grow sparse there. Paths stay. It may run in a signal handler. */
#pragma once

#include "monitor/guest/stacks/stream.h"

/* Takes in the recent records too, and leaves half of the single samples, or `bytes` of them if that is less. Those
 * just before `last_call` stay, which is in ticks, or 0. False if the stream is as it was. */
bool stream_thin(struct stream *, uint64_t bytes, int64_t last_call);
