/* Snapshots that share what has settled: one writer that goes on, and the marks of gather/marks.h. So a snapshot costs
 * by what is new since the one before it. */
#pragma once

#include "monitor/record/gather/node.h"

struct lineage {
	struct writer *writer; /* NULL before the first snapshot */
	int fd;
	struct map nodes;
	struct buffer gaps; /* as they were planned for the first snapshot */
	size_t sources;	    /* that are attached */
	int64_t horizon;    /* the time up to which the latest snapshot tried to settle */
	uint64_t first_events, events;
	bool is_stale;
};

struct lineage lineage_new(void);

/* Leaves it new. Its snapshots stay good. */
void lineage_reset(struct lineage *);

/* In turn, as a run is loaded: before its lines are surveyed, and once its clocks are aligned. */
void lineage_mark(struct lineage *, struct run *);
void lineage_keep_time(const struct lineage *, struct run *);

/* Writes what has settled. 1 if the run no longer fits the lineage, and must be loaded again for a new one. */
int lineage_settle(struct lineage *, struct gathering *);

/* The rest, after that. NULL with a fault. */
struct trace *lineage_snapshot(struct lineage *, struct gathering *, const char *name);
