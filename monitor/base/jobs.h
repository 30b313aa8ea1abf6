/* Independent pieces of work, done on the cores that this process may use. */
#pragma once

#include <stddef.h>

/* Calls `job` with each number below `count`, in order of their start, on this thread and others.
 * After one has returned -1 no more are started, those on other threads are interrupted, and it gives -1 with that
 * fault. This thread's watches (fault.h) stand for all, and are asked on this thread alone. */
int jobs_run(size_t count, int (*job)(size_t number, void *context), void *context);

/* The same on at most so many threads, where jobs_run takes jobs_cores(). */
int jobs_run_on(size_t threads, size_t count, int (*job)(size_t number, void *context), void *context);
size_t jobs_cores(void);
