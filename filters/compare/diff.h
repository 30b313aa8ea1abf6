/* Two runs side by side. */
#pragma once

#include "filters/text/provider.h"
#include "monitor/base/map.h"

/* One row of a table, as each of the two runs has it. */
struct change {
	struct change_key {
		const struct word *name, *site; /* either may be none; a wait's name is its pattern */
		int64_t node;			/* or NONE */
	} key;
	int64_t count[2], time[2], self[2];
	bool sampled[2]; /* the run knows it from samples alone, and so not its count */
};

/* Fills an empty MAP_OF(struct change), with the largest change in time first. -1 with a fault. */
int profile_changes(const struct place *, struct map *);

/* diff/A/B/ */
placed_table_function diff_profile_table, diff_sites_table, diff_waits_table;
placed_file_function diff_summary_file;
