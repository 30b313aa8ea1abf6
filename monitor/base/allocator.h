/* For our own programs. The guest leaves malloc alone. */
#pragma once

#include <malloc.h>

/* Left to itself, glibc raises this threshold as large blocks are freed. The tables of a later pass then grow in the
 * heap, and leave holes that stay resident. */
static inline void allocator_prepare(void)
{
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
}
