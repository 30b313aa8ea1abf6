/* Fibonacci hashing, for tables whose size is a power of two. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "monitor/base/fault.h"

/* The key's place in a table of 1 << `bits`. */
ALWAYS_INLINE size_t hash_place(uint64_t key, int bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}
