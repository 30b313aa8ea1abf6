/* Quantities as sentences and pictures give them: three digits at most, and a unit. */
#pragma once

#include <stdint.h>

/* Returned by value, so `human_time(t).text` is good until the end of the statement. */
struct phrase {
	char text[64];
};

/* Cut short if it is too long. */
struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct phrase human_time(double nanoseconds);		    /* "1.6 s", "100 ms", "4.25 us" */
struct phrase human_bytes(double bytes);		    /* "8 bytes", "33.6 MB": powers of 1,000 */
struct phrase human_percent(double percent);		    /* "41%", "3.5%" */
struct phrase human_count(int64_t count);		    /* "12,000": exact */
struct phrase phrase_share(double fraction);		    /* "41%", "2.5%", "<0.1%" */
struct phrase phrase_count(int64_t count, const char *one); /* "1 node", "1,024 nodes" */
