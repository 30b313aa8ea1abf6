/* Which events to keep when there is no room for all: the beginning, the end, and those just after some moments in
 * between.
 *
 * The moments are the multiples of a power of two by the time of day, which hosts share. The power grows with the run,
 * so that there are four to eight of them, and each later choice is a part of every earlier one. Threads that never
 * confer thus keep windows that start together, and differ only in length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Consecutive events of one thread. */
struct run_of_events {
	int64_t from, until; /* by the time of day */
	int64_t bytes;
	bool is_gap, is_pinned;
	bool holds_gap; /* so no window reaches across it */
};

/* The place of the one that should be folded next, or -1 if none may be. The runs are in order, and each is the first
 * member of an item of `item_size` bytes. */
ptrdiff_t windows_least_wanted(const void *items, size_t count, size_t item_size);
