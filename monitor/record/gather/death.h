/* When and why a process ended, as far as anybody saw it. */
#pragma once

#include "monitor/record/gather/run.h"

struct death {
	int64_t time;	   /* or, if nobody saw it end, the last moment at which it is known to have lived */
	const char *cause; /* for `def end` */
	bool seen;
};

/* After the clocks are aligned and the nodes numbered. */
struct death death_of(const struct part *);
