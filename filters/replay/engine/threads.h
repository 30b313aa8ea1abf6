/* A group whose ranks are threads of this process. It has no `before`. */
#pragma once

#include "filters/replay/engine/group.h"

enum { GROUP_THREADS_MAX = 8 };

/* Calls `work` on each rank of a group of at most `size`, with this thread as rank 0. If one gives -1, or this thread
 * is interrupted, the others are interrupted, and it gives -1 with the first fault. */
int group_on_threads(size_t size, int (*work)(const struct group *, void *context), void *context);
