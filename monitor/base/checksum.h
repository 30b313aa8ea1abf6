/* The one hash of the format: XXH3, 64 bits, seed 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t checksum(const void *bytes, size_t length);

/* A fuzzer cannot forge checksums, so in its build they all hold, and the decoders behind them are reached. */
static inline bool checksum_holds(const void *bytes, size_t length, uint64_t stored)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	(void)bytes, (void)length, (void)stored;
	return true;
#else
	return checksum(bytes, length) == stored;
#endif
}
