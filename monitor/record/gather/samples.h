/* One thread's sampled stacks, as `sample` events. */
#pragma once

#include <stdio.h>

#include "monitor/record/gather/sites.h"

struct samples {
	FILE *file; /* NULL after the last */
	struct sites *sites;
	const struct part *part;
	struct sample next;
};

void samples_open(struct samples *, struct sites *, const struct part *, int thread);

/* Fills in all but the node and thread of the next sample, if there is one before these ticks. */
bool samples_next(struct samples *, int64_t ticks, struct event *);

void samples_close(struct samples *);
