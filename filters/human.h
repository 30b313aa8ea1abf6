/* Amounts as sentences and pictures give them: three figures and a unit, in ASCII. */
#pragma once

#include <stdint.h>

/* A value, so that `human_time(t).text` can be an argument with nothing to free. */
struct phrase {
	char text[64];
};

struct phrase human_time(double nanoseconds);		    /* "41.2 ms", "3 us", "7200 s" */
struct phrase human_bytes(double bytes);		    /* "8 B", "1.5 KiB" */
struct phrase human_count(int64_t);			    /* "65,536" */
struct phrase human_share(double fraction);		    /* "41%", "2.5%", "<0.1%" */
struct phrase human_plural(int64_t count, const char *one); /* "1 node", "1,024 nodes" */

/* Cut short if it is too long. */
struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
