/* Short texts for pictures, as values: `phrase_of(...).text` is good until the end of the statement. */
#pragma once

#include "filters/text/units.h"

struct phrase {
	char text[64];
};

/* Cut short if it is too long. */
struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct phrase phrase_share(double fraction);		    /* "41%", "2.5%", "<0.1%" */
struct phrase phrase_count(int64_t count, const char *one); /* "1 node", "1,024 nodes" */
