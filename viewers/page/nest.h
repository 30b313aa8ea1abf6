/* What `profile` minds of the nesting on a thread, for a visitor of spans that must come to the same figures. */
#pragma once

#include "filters/model/spans.h"

struct nest_watch {
	struct map regions; /* how often each is open */
	size_t open_regions;
	int64_t in_call_until;
	bool is_uneven; /* some span's time in a window is not just its overlap with it */
};

struct nest_watch nest_empty(void);
void nest_free(struct nest_watch *);

void nest_thread(struct nest_watch *);
void nest_open(struct nest_watch *, const struct span *);

/* Whether it is a region inside another of its name, whose time has counted it. */
bool nest_close(struct nest_watch *, const struct span *);

/* Whether the sample has a part in the profile: no call or region has counted its time. */
bool nest_counts_sample(const struct nest_watch *, const struct event *sample);

/* Adds to a buffer of const struct word * the routines whose time holds the sample, each once and its own first. */
void sample_routines(const struct event *sample, struct buffer *routines);
