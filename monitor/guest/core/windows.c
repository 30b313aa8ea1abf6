#include "monitor/guest/core/windows.h"

#include <math.h>

#include "monitor/base/word.h"
#include "monitor/trace/event/event.h"

/* The room of the beginning and of the end, in windows between them. */
enum { MOMENTS_MAX = 8, BEGINNING_WEIGHT = 2, END_WEIGHT = 6 };

static const struct run_of_events *run_at(const void *items, size_t item_size, size_t place)
{
	return (const void *)((const char *)items + place * item_size);
}

/* A run is wanted the less, the more bytes a window needs to reach it. */
ptrdiff_t windows_least_wanted(const void *items, size_t count, size_t item_size)
{
	if (!count)
		return NONE;
	int64_t span = run_at(items, item_size, count - 1)->until - run_at(items, item_size, 0)->from, period = 1;
	while (period < span / MOMENTS_MAX)
		period *= 2;
	size_t ring = count;
	double to_end = 0, from_start = 0, from_moment = INFINITY, farthest = -1;
	for (bool goes_on = true; goes_on && ring && !run_at(items, item_size, ring - 1)->is_gap; ring--) {
		to_end += (double)run_at(items, item_size, ring - 1)->bytes;
		goes_on = !run_at(items, item_size, ring - 1)->holds_gap;
	}
	ptrdiff_t least = NONE;
	for (size_t place = 0; place < count; place++) {
		const struct run_of_events *run = run_at(items, item_size, place);
		double bytes = run->is_gap ? INFINITY : (double)run->bytes;
		from_start += bytes;
		bool has_moment = run->until / period > run->from / period;
		from_moment = bytes + (has_moment ? 0 : from_moment);
		double distance = LESSER(from_start / BEGINNING_WEIGHT, from_moment);
		if (place >= ring) {
			distance = LESSER(distance, to_end / END_WEIGHT);
			to_end -= bytes;
		}
		if (run->holds_gap) {
			from_start = INFINITY;
			from_moment = has_moment ? from_moment : INFINITY;
		}
		if (!run->is_gap && !run->is_pinned && distance > farthest) {
			farthest = distance;
			least = (ptrdiff_t)place;
		}
	}
	return least;
}
