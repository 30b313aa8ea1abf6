/* Quantities as sentences and pictures give them: three digits at most, and a unit. */
#pragma once

#include <stdint.h>

/* Returned by value, so `human_time(t).text` is good until the end of the statement. */
struct quantity {
	char text[32];
};

struct quantity human_time(double nanoseconds); /* "1.6 s", "100 ms", "4.25 us" */
struct quantity human_bytes(double bytes);	/* "8 bytes", "33.6 MB": powers of 1,000 */
struct quantity human_percent(double percent);	/* "41%", "3.5%" */
struct quantity human_count(int64_t count);	/* "12,000": exact */
