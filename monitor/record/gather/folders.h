/* Where a run's parts are: a local folder under TMPDIR, and OUTPUT.parts, which other hosts may be able to see and
 * which has a link to the first. */
#pragma once

#include <stdbool.h>

#include "monitor/part/part.h"

struct folders {
	char *local, *drop; /* absolute */
};

/* In new memory. */
char *path_in(const char *folder, const char *name);
char *path_absolute(const char *path);

/* Only the `record` that will gather makes the drop. -1 with a fault. */
int folders_make(struct folders *, const char *output, bool gathers);

/* Whether the drop is there, and leads to this local folder. */
bool folders_own_drop(const struct folders *);

/* Makes the drop, under the next free name if need be, unless it is there. -1 with a fault. */
int folders_make_drop(struct folders *, const char *output);

/* How many processes are still writing their parts in the local folder. */
int folders_writers(const struct folders *);

/* What somebody else has seen of a process. ENDED_WITH_JOB: after `record` was told to end the run. */
enum life { LIFE_UNKNOWN, LIFE_GOES_ON, LIFE_ENDED, LIFE_ENDED_WITH_JOB };

/* Adds that, as of now, to a part's notes, which are open for reading and appending. `clock` is from clock_start. */
void notes_add_life(int fd, uint64_t clock, enum life);

/* Does so for each process that is still writing its part in the folder. */
void folder_note_living(const char *folder);

/* For a `record` that does not gather: moves what its rank left to the drop of the one that does. -1 with a fault if
 * parts remain. */
int folders_hand_over(const struct folders *);

/* Deletes one with all that is in it. */
void folder_remove(const char *folder);
