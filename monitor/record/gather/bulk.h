/* Turns a chunk's lines into rows for the writer, many at once: each form is translated once, and then only the times
 * and values are left to do. The rows are the events that translate.h gives for those lines. */
#pragma once

#include "monitor/part/batch.h"
#include "monitor/record/gather/translate.h"
#include "monitor/trace/event/rows.h"

/* Set the translator, and zero the rest. */
struct bulk {
	struct translator *translator;
	struct batch *batch;
	int32_t thread;
	struct buffer states, recipes, models;
	size_t unusual;		      /* forms that are not known to need only their times */
	bool has_values, has_recipes; /* among its models; the latter are those that change values */
};

/* For each chunk. False if its lines are too unlike for this to pay. */
bool bulk_begin(struct bulk *, struct batch *, int32_t thread);

/* Where the lines from `from` on that can be rows end, at `until` at the latest, and before any that is later than
 * the ticks. */
size_t bulk_extent(struct bulk *, size_t from, size_t until, int64_t ticks);

/* Those lines, good until the next call. `times` has room for their times and then their durations. Their values in
 * the batch are used up. */
struct event_rows bulk_rows(struct bulk *, size_t from, size_t until, int64_t *times);

void bulk_free(struct bulk *);
