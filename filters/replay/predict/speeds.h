/* The settings cpu=FACTOR and its kin, as they apply to stretches and to samples. */
#pragma once

#include "filters/replay/predict/settings.h"

struct speeds {
	const struct graph *graph;
	const struct settings *settings;
	uint32_t *of_activity; /* a bit for each speed-up that applies to all of it, if the node is right */
	uint32_t sampled;      /* the bits of those that name a sampled routine */
	struct map scales;     /* of struct routine_share: what those leave of a node's code, as its share */
};

/* -1 with a fault. It must be closed in any case. */
int speeds_open(struct speeds *, const struct graph *, const struct settings *);
void speeds_close(struct speeds *);

/* How many times as fast all of an activity runs on a node. */
double speed_of(const struct speeds *, int32_t node, size_t activity);

/* What is left of it once its sampled routines have their speeds too: 1 if that changes nothing. */
double speeds_leave(const struct speeds *, int32_t node, size_t activity);

/* How many times as fast the sampled routines on this path run. `sampled` is the member above. */
double speed_of_path(const struct settings *, uint32_t sampled, int32_t node, const struct stack_frame *);
