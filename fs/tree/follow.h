/* The file `follow`: the event lines of one trace of a series, which only grow. Any thread may call.
 *
 * It begins as the `events` of the snapshot at which it was first opened, as far as they were due, and those cost
 * nothing until they are read. What later snapshots add is spooled. Failures give -1, with a fault. */
#pragma once

#include <sys/types.h>

#include "fs/tree/namespace.h"

struct follow *follow_new(struct tree_series *, int trace);
void follow_free(struct follow *);

/* From the first call on, its bytes are fixed. */
int follow_begin(struct follow *);

/* As of now. */
int64_t follow_size(struct follow *);

/* As pread, after follow_begin. If it `grows`, a read at the end first looks for more. */
ssize_t follow_read(struct follow *, char *to, size_t length, uint64_t offset, bool grows);

/* Whether it will grow no more. */
bool follow_is_whole(struct follow *);
