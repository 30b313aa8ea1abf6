/* Regions that are counted instead of shown. */
#include <inttypes.h>

#include "monitor/probe/notes.h"
#include "monitor/regions/stack.h"

enum { THROTTLE_NANOSECONDS = 10000 };

void region_consider(struct regions *regions, struct region *region)
{
	if (!regions->throttles || region->treatment != SHOWN || !region->name)
		return;
	struct clock_reading now = clock_read();
	double tick =
		(double)(now.nanoseconds - regions->birth.nanoseconds) / (double)(now.ticks - regions->birth.ticks);
	if ((double)region->ticks * tick >= (double)region->entries * THROTTLE_NANOSECONDS)
		return;
	region->treatment = COUNTED;
	region->newly_throttled = true;
}

void region_start_tally(struct regions *regions, struct region *region)
{
	struct lane *lane = regions->lane;
	if (!has_room(regions))
		return;
	if (region->newly_throttled) {
		KEEP_ERRNO;
		int64_t start = clock_ticks();
		region->newly_throttled = false;
		note("throttled %" PRIu32, region->name);
		lane_paused(lane, start);
	}
	regions->stretch += regions->stretch_end != lane->ordinal + lane->count;
	pairs_add(&add_line(lane, KIND_COUNT, clock_ticks(), region->name, region->site)->pairs, KEY_skipped, 1);
	region->tally = lane->ordinal + lane->count - 1;
	region->stretch = regions->stretch;
	lane_publish(lane);
	regions->stretch_end = lane->ordinal + lane->count;
}
