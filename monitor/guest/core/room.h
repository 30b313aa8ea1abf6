/* How much room this process's lines and samples may take.
 *
 * The parts on a host share a limit: --max-size, or a tenth of the room in their file system. No process asks another.
 * Now and then each adds up the folder, and claims its share of what is left. Any thread may call, also in a signal
 * handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a track or a stream may keep whatever the limit, unless the disk is full. */
enum { ROOM_MIN = 256 << 10 };

void room_start(void);

/* The job has so many processes, on all hosts. */
void room_divide(int processes);

/* A track or a stream has grown, or shrunk. */
void room_take(int64_t bytes);

int64_t room_share(void);

/* Whether a track or a stream that takes this much for single events must fold some of them. */
bool room_is_short(int64_t bytes);

/* A write has failed for want of room. It counts as full until there is plenty again. */
void room_ran_out(void);
bool room_is_out(void);
