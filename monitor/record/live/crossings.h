/* Messages between hosts, near the end of a snapshot. The hosts' clocks agree only so well, so a cut at one time can
 * keep a receive and lose its send. Counting each channel finds that, and the receiver's host is then cut earlier. */
#pragma once

#include "monitor/record/gather/run.h"
#include "monitor/trace/trace.h"

struct crossings {
	struct map balance; /* sends less receives before `until`, of the channels where that is not 0 */
	int64_t until;
	uint64_t lineage;
};

struct crossings crossings_new(void);
void crossings_free(struct crossings *);

/* Takes the run's snapshots in order; none will change before `settled`. 1 if it has cut some parts earlier, so that
 * the snapshot must be made again. -1 if interrupted. */
int crossings_mend(struct crossings *, struct trace *, struct run *, int64_t settled);
