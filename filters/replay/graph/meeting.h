/* Private to the making of a graph: the edges of a meeting, in stages. Each stage works on some of its parts, and
 * needs only a sum over all of them. So the parts can stay on their ranks; meetings.c carries the sums. */
#pragma once

#include "filters/replay/graph/builder.h"

struct meeting_sum {
	struct meeting_part like; /* any of the parts */
	int64_t count, bytes;
	int32_t sources;
	bool strict, all_blocked; /* the latter: each has a target, in a blocking call */
	int64_t first_target;
	int64_t first_stalled, last_come; /* of those that may be relayed: the exit of a long call, and an entry */
	struct latest_end {
		struct end end;
		int64_t node;
	} source, outside[OUTSIDERS];
};

/* The targets that the sources have got, and those of the latest outsider of each kind. */
struct meeting_tally {
	struct record sources, outside[OUTSIDERS];
};

void meeting_sum_join(struct meeting_sum *, const struct meeting_sum *other);
void meeting_tally_join(struct meeting_tally *, const struct meeting_tally *other, const struct meeting_sum *);

/* The stages. `parts` is a buffer of struct meeting_part. */
struct meeting_sum meeting_sum_of(const struct buffer *parts);
struct meeting_tally meeting_fill_targets(struct builder *, struct buffer *parts, const struct meeting_sum *);
void meeting_fill_sources(struct builder *, const struct buffer *parts, const struct meeting_sum *,
			  const struct meeting_tally *);

static inline bool part_has_stalled(const struct meeting_part *part)
{
	return part->comes[OUTSIDER_ENTERS].blank && part->held.blank &&
	       part->held.since <= part->held.time - ABSENCE_MIN;
}

/* edges_relay.c. If some members may have waited for each other, it takes all parts at once, before the stages. */
bool meeting_is_relayed(const struct meeting_sum *);
void meeting_fill_relays(struct builder *, struct buffer *parts, const struct meeting_sum *);

/* A scan is a chain in the order of its ranks, so it takes all parts at once. */
void meeting_fill_scan(struct builder *, struct buffer *parts);
