/* A line's optional columns and its attributes as one list, for formats whose events take named values. */
#pragma once

#include "monitor/trace/event/attrs.h"

struct named_value {
	const char *key; /* escaped, and not ended by a NUL */
	size_t key_length;
	bool is_number;
	int64_t number;
	const char *text; /* good until the next field */

	unsigned column; /* where fields_next goes on */
	struct attr attr;
};

/* Steps through peer, tag, bytes, comm and site, where the line has them, and then its attributes. Start zeroed. */
bool fields_next(const struct event *, struct named_value *);

/* Steps through the values that a `count` line gives, under the names of their series. Start with a zeroed `attr`. */
bool series_next(const struct event *, struct attr *, const struct word **name, double *value);
