/* Seeded numbers for property tests. */
#pragma once

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;
	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static inline int64_t random_below(uint64_t *state, uint64_t limit)
{
	return (int64_t)(random_next(state) % limit);
}

/* A number of up to `bits` bits, with every width as likely as any other. */
static inline int64_t random_wide(uint64_t *state, unsigned bits)
{
	unsigned width = (unsigned)random_below(state, bits + 1);
	return width ? (int64_t)(random_next(state) >> (64 - width)) : 0;
}
