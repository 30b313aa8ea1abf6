#include "filters/replay/predict/speeds.h"

#include <math.h>
#include <stdlib.h>

double speed_of_path(const struct settings *settings, uint32_t sampled, int32_t node, const struct stack_frame *path)
{
	double factor = 1;
	for (; sampled; sampled &= sampled - 1) {
		const struct speedup *speedup = &settings->speedups[__builtin_ctz(sampled)];
		factor *= speedup_applies(speedup, node) && frame_of(path, speedup->name) ? speedup->factor : 1;
	}
	return factor;
}

/* For a speed-up without a name. */
static bool is_sped_up(const struct graph *graph, const struct speedup *speedup, size_t activity)
{
	return activity != ACTIVITY_PAUSED &&
	       !(speedup->serial && activity_computes_in(&graph->activities, activity, word_of(TEAM_REGION)));
}

/* Until scale_by_samples, a scale's `share` holds what the routines' best shares add to that which samples give. */
static int add_speedup(struct speeds *speeds, size_t bit)
{
	const struct speedup *speedup = &speeds->settings->speedups[bit];
	struct named_work work;
	int result = named_open(&work, speeds->graph, speedup->name);
	speeds->sampled |= (uint32_t)(work.routine != NULL) << bit;
	for (size_t i = 0; result == 0 && !work.routine && i < speeds->graph->activities.all.count; i++)
		if (speedup->name ? work.marked[i] : is_sped_up(speeds->graph, speedup, i)) {
			speeds->of_activity[i].factor *= speedup->node == NONE ? speedup->factor : 1;
			speeds->of_activity[i].local |= (uint32_t)(speedup->node != NONE) << bit;
		}
	MAP_EACH (&work.shares.all, struct routine_share, own) {
		if (!speedup_applies(speedup, own->key.node))
			continue;
		struct routine_share *scale = map_get(&speeds->scales.all, &own->key);
		scale->share += (own->share - own->counted) * (1 / speedup->factor - 1);
		scale->bar = own->bar;
	}
	named_close(&work);
	return result;
}

/* Path by path, since one routine that is named may call another. */
static void scale_by_samples(struct speeds *speeds, const struct costs *sampled)
{
	COSTS_EACH (sampled, row) {
		struct routine_share *scale = share_of_row(&speeds->scales.all, row);
		if (scale)
			scale->counted += row->time;
	}
	COSTS_EACH (sampled, row) {
		struct routine_share *scale = share_of_row(&speeds->scales.all, row);
		double factor = speed_of_path(speeds->settings, speeds->sampled, row->key.node, row->key.path);
		if (scale && row->time)
			scale->share += row->time / scale->counted * (1 / factor - 1);
	}
	MAP_EACH (&speeds->scales.all, struct routine_share, scale)
		scale->share = fmax(1 + scale->share, 0);
}

int speeds_open(struct speeds *speeds, const struct graph *graph, const struct settings *settings)
{
	*speeds = (struct speeds){graph, settings, allocate(graph->activities.all.count, sizeof *speeds->of_activity),
				  .scales = share_table_open(1)};
	for (size_t i = 0; i < graph->activities.all.count; i++)
		speeds->of_activity[i].factor = 1;
	for (size_t bit = 0; bit < settings->speedup_count; bit++)
		if (add_speedup(speeds, bit) < 0)
			return -1;
	if (speeds->scales.all.count)
		scale_by_samples(speeds, sampled_of(graph->partition.trace));
	return 0;
}

void speeds_close(struct speeds *speeds)
{
	free(speeds->of_activity);
	share_table_close(&speeds->scales);
}
