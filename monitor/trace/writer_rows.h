/* Writing many events at once, at a fraction of their cost. The trace is the one that writer_add would give. */
#pragma once

#include "monitor/trace/event/rows.h"

struct writer;

bool writer_takes_model(const struct event *);

/* The rows end before TIME_MAX, and the writer must take each of their models. `reach` is raised to their latest end.
 * -1 with a fault. */
int writer_add_rows(struct writer *, struct event_rows, int64_t *reach);

/* The shares of tally.c, checkpoint.c and sequence.c in that. */
struct tally;
struct checkpoint;

/* Whether the event's values mean nothing to a tally. */
bool tally_takes_model(const struct event *);
int tally_add_rows(struct tally *, const struct event_rows *, const struct row_sums *);
void checkpoint_add_rows(struct checkpoint *, const struct event_rows *, const struct row_sums *);

/* Whether lines that differ from this one only in their values are of its sequence, as one place each or none. */
bool sequence_ignores_values(const struct event *);
