#include "monitor/record/launch/choice.h"

#include <stdlib.h>

#include "monitor/base/fault.h"
#include "monitor/counters/counters.h"
#include "monitor/part/environment.h"

enum { RATE_MAX = 10000 };

const char *counters_check(const char *list)
{
	struct meters meters;
	const char *failure = meters_open(&meters, list);
	if (failure)
		fault("cannot count %s: %s; there are " OWN_METERS
		      ", and those that papi_avail and papi_native_avail list",
		      meters.culprit, failure);
	meters_close(&meters);
	return failure ? NULL : list;
}

const char *without_check(const char *list)
{
	for (const char *item = list;; item++) {
		const struct word *name = word_intern(item, strcspn(item, ","));
		if (!name || !list_has(OPTIONAL_SOURCES, name->text)) {
			fault("it takes some of " OPTIONAL_SOURCES ", with commas between");
			return NULL;
		}
		item += strlen(name->text);
		if (!*item)
			return list;
	}
}

const char *sampling_check(const char *rate)
{
	char *end;
	long number = strtol(rate, &end, 10);
	if (!*end && number >= 1 && number <= RATE_MAX)
		return rate;
	fault("it takes the samples a second, from 1 to %d", RATE_MAX);
	return NULL;
}
