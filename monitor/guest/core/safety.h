/* Whether a wrapper of libc may record, which may lock and allocate. It must not in a signal handler, inside the
 * program's malloc, or where another tool has led one of the monitor's own calls back to it. A stack that is not the
 * thread's own, such as a coroutine's, counts as unsafe, since it may end in a frame that cannot be unwound. */
#pragma once

#include "monitor/guest/core/probe.h"

enum { SAFE_PLACE_BITS = 8 };

extern PER_THREAD uint32_t safe_places[1 << SAFE_PLACE_BITS];

/* Unwinds the stack, which takes microseconds. */
bool stack_is_safe(uintptr_t site);

bool place_learn(uintptr_t site, uint32_t *place, uint32_t mark);

/* The same for the wrapper with this caller and frame, which takes a few nanoseconds once it has been found safe. A
 * handler could reach the same site at the same depth by chance: so ask stack_is_safe before rare work. */
static inline bool place_is_safe(uintptr_t site, uintptr_t frame)
{
	uint64_t hash = (site ^ frame << 17) * 0x9e3779b97f4a7c15;
	uint32_t *place = &safe_places[hash >> (64 - SAFE_PLACE_BITS)], mark = (uint32_t)(hash >> 24) | 1;
	return *place == mark || place_learn(site, place, mark);
}

/* For each thread that gets a track, and for one before any hook is in place. */
void safety_start(void);
