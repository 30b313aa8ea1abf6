/* The progress of a process through an open file, as of `wc -l events`. No single read is slow, but all together are.
 * It shows once reads have followed each other for a second, and ends when they pause. Any thread may call. */
#pragma once

#include <sys/types.h>

#include "filters/text/ticker.h"

struct reading;

/* The path must outlast it. */
struct reading *reading_begin(struct ticker *, pid_t reader, const char *path, uint64_t size);

/* Both take NULL too. */
void reading_advance(struct reading *, uint64_t offset);
void reading_end(struct reading *);
