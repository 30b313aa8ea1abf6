/* A track's earlier lines, in the files of monitor/part/segment.h. While there is room, they are only appended. After
 * that each flush also folds a few old chunks into gaps, so no flush takes long however large the limit is. */
#pragma once

#include "monitor/part/amends.h"
#include "monitor/part/batch.h"
#include "monitor/part/gap.h"

struct live_track;

/* Zeroed is ready. */
struct segments {
	struct buffer all;
	int64_t bytes; /* of those that are no gaps */
	struct packer packing;
	struct folding *folding;
};

/* Stores the lines of the live file. False if neither they nor their totals can be. */
bool segments_store(struct live_track *);

/* Tries once more to write what a full disk has kept in memory. */
void segments_settle(struct live_track *);

void segments_free(struct segments *);
