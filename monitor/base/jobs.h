/* Independent pieces of work, done on the cores that this process may use. */
#pragma once

#include <stddef.h>

/* Calls `job` with each number below `count`, in order of their start, on this thread and others.
 * After one has returned -1 no more are started, and it gives -1 with that fault. */
int jobs_run(size_t count, int (*job)(size_t number, void *context), void *context);
