/* The run so far: its parts as a census found them, with all that live cut at one moment. */
#pragma once

#include "monitor/record/live/census.h"
#include "monitor/record/live/lineage.h"

/* As run_load, and then as much as the gatherer does before it writes. -1 with a fault; free the run either way. */
int present_load(struct run *, const char *drop, const struct census *, struct lineage *);

/* Leaves out what the part has after that time. If it has ended since, it still runs. */
void present_cut(struct part *, int64_t time);

/* Whether it has a rank or an address, and so the number that it will keep. */
static inline bool part_has_seat(const struct part *part)
{
	return part->size || part->addresses.length;
}
