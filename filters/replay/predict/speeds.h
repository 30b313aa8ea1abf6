/* The settings cpu=FACTOR and its kin, as they apply to stretches and to samples. */
#pragma once

#include "filters/replay/predict/named.h"
#include "filters/replay/predict/settings.h"

struct speeds {
	const struct graph *graph;
	const struct settings *settings;
	struct activity_speed {
		double factor;	/* on all nodes */
		uint32_t local; /* a bit for each speed-up of one node that applies to all of it */
	} * of_activity;
	uint32_t sampled;	   /* the bits of those that name a sampled routine */
	struct share_table scales; /* what those leave of a node's code */
};

/* -1 with a fault. It must be closed in any case. */
int speeds_open(struct speeds *, const struct graph *, const struct settings *);
void speeds_close(struct speeds *);

static inline bool speedup_applies(const struct speedup *speedup, int64_t node)
{
	return speedup->node == NONE || speedup->node == node;
}

/* How many times as fast all of an activity runs on a node. */
static inline double speed_of(const struct speeds *speeds, int32_t node, size_t activity)
{
	double factor = speeds->of_activity[activity].factor;
	for (uint32_t bits = speeds->of_activity[activity].local; bits; bits &= bits - 1) {
		const struct speedup *speedup = &speeds->settings->speedups[__builtin_ctz(bits)];
		factor *= speedup->node == node ? speedup->factor : 1;
	}
	return factor;
}

/* What is left of a point's stretch once its sampled routines have their speeds too: 1 if that changes nothing. */
static inline double speeds_leave(struct speeds *speeds, int32_t node, const struct record *point)
{
	return share_table_find(&speeds->scales, speeds->graph, node, point);
}

/* How many times as fast the sampled routines on this path run. `sampled` is the member above. */
double speed_of_path(const struct settings *, uint32_t sampled, int32_t node, const struct stack_frame *);
