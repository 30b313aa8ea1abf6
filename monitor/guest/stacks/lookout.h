/* The lookout: a thread that takes the stacks of threads which are blocked outside any call, as on a pipe or a futex.
 * No timer samples those, and a signal would cut their system calls short. */
#pragma once

#include "monitor/guest/stacks/walker.h"

/* Once this is set, it also counts the strangers: threads without a track that may be at work. */
extern _Atomic bool lookout_counts_strangers;

/* Once this is set, it keeps the file of monitor/part/standstill.h. */
extern _Atomic bool lookout_tells_standstill;

/* The rest is for lookout.c. */

/* What the kernel says of a thread that is not running. */
struct blockage {
	uintptr_t sp, pc;
	bool is_parked; /* it waits for another thread of this process, with no time limit */
};

/* False if the thread runs, or /proc does not tell. */
bool blockage_read(pid_t, struct blockage *);

/* The path of another thread, which must not end meanwhile but may wake. 0 if there is none, or the thread has run. */
uint32_t blockage_path(const struct stack_walker *of, const struct blockage *, int64_t cpu_time);

/* Those of the process's threads that `is_known` denies, and that are neither the monitor's nor parked. */
int strangers_count(bool (*is_known)(pid_t));
