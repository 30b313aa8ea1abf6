#include "monitor/base/checksum.h"

/* Compiled in, so that the monitor brings no library of its own into a job. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t checksum(const void *bytes, size_t length)
{
	return XXH3_64bits(bytes, length);
}
