/* A test in the midst of work does not wait. If its message comes later in a replay, so does the test that finds it,
 * and the work from after that test is done meanwhile. */
#pragma once

#include "filters/replay/graph/graph.h"

/* Of a track. Zeroed is ready. */
struct poking {
	int64_t ahead;	 /* the work that it has done early */
	bool has_probed; /* its latest test was a probe that found a message */
};

struct new_stretch {
	int64_t *since, until;
};

/* For a step with POINT_POKES and a target, and any while the track is ahead. Gives the stretch's end, and may move
 * its start, which is also the latest point on the track's new tape. That may be NULL. */
int64_t poking_step(struct poking *, const struct graph *, const struct step *, struct new_stretch, struct tape_head *);
