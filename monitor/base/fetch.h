/* For loops that take turns among more tracks than the processor's cache holds. */
#pragma once

#include "monitor/base/fault.h"

enum { CACHE_LINE = 64 };

/* Starts to bring memory into the cache. Any address will do. A function that does nothing else must be ALWAYS_INLINE
 * too, or gcc drops its calls as having no effect. */
ALWAYS_INLINE void fetch_at(uintptr_t start, size_t bytes)
{
#pragma GCC unroll 16
	for (size_t offset = 0; offset < bytes + CACHE_LINE - _Alignof(max_align_t); offset += CACHE_LINE)
		__builtin_prefetch((const void *)(start + offset));
}

ALWAYS_INLINE void fetch(const void *start, size_t bytes)
{
	fetch_at((uintptr_t)start, bytes);
}
