/* Entering and leaving. */
#pragma once

#include "monitor/probe/call.h"
#include "monitor/regions/regions.h"

ALWAYS_INLINE bool has_room(struct regions *regions)
{
	return !UNLIKELY(regions->lane->count > LIVE_LINES - LANE_SLACK) || regions_make_room(regions);
}

/* A pause is shown first, since it came first. */
ALWAYS_INLINE struct line *add_line(struct lane *lane, enum kind kind, int64_t time, uint32_t name, uintptr_t site)
{
	if (UNLIKELY(lane->pause_ticks))
		lane_show_pause(lane);
	return lane_line(lane, kind, time, name, site);
}

/* The count grows in the mapped file, so it is exact however the thread ends. */
ALWAYS_INLINE void count_entry(struct regions *regions, struct region *region, struct frame *frame)
{
	struct lane *lane = regions->lane;
	frame->watched = region->watched;
	frame->start = heartbeat_latest();
	bool is_latest = region->stretch == regions->stretch && regions->stretch_end == lane->ordinal + lane->count;
	if (UNLIKELY(!(is_latest || (probe.mode & MODE_SUMMARY && region->stretch)) || region->tally < lane->ordinal))
		region_start_tally(regions, frame);
	else
		lane->live->lines[region->tally - lane->ordinal].pairs.values[0]++;
	frame->tally = region->tally;
	frame->lines = lane->ordinal + lane->count;
	region->entries++;
}

/* Returns the scope: the depth with this region. */
ALWAYS_INLINE int enter(struct regions *regions, struct region *region, enum frame_type type)
{
	if (UNLIKELY(regions->depth == regions->capacity) && !regions_grow(regions))
		return 0;
	struct lane *lane = regions->lane;
	struct frame *frame = &regions->frames[regions->depth];
	enum treatment treatment = UNLIKELY(probe.mode & MODE_PAUSED) ? HIDDEN : region->treatment;
	bool shown = treatment == SHOWN && has_room(regions);
	frame->region = region;
	frame->type = type;
	frame->shown = shown;
	frame->watched = frame->timed = frame->leaving = false;
	if (type == FRAME_ROUTINE) {
		frame->buffers = lane->next_buffers;
		lane->next_buffers = (struct buffer_names){0};
	}
	if (shown) {
		lane_at_boundary(lane);
		frame->start = clock_ticks();
		add_line(lane, KIND_ENTER, frame->start, region->name, region->site);
		frame->lines = lane->ordinal + lane->count;
		lane_publish(lane);
	} else if (treatment == COUNTED) {
		count_entry(regions, region, frame);
	}
	return ++regions->depth;
}

/* A processor runs ahead, and would hide anything from none to all of a probe behind the region's last instructions.
 * Waiting for them gives a short region its true length, and a probe the same cost everywhere, which can be taken out.
 */
ALWAYS_INLINE int64_t ticks_after_work(void)
{
#ifdef __x86_64__
	if (__builtin_expect(clock_by_counter, 1)) {
		__builtin_ia32_lfence();
		return (int64_t)__builtin_ia32_rdtsc();
	}
#endif
	return clock_ticks();
}

ALWAYS_INLINE bool has_met_beat(const struct frame *frame)
{
	return UNLIKELY(frame->watched && heartbeat_latest() > frame->start);
}

/* A region with nothing inside, which is where the cost tells, takes one line: its enter, with a duration. */
ALWAYS_INLINE void leave_innermost(struct regions *regions)
{
	const struct frame *frame = &regions->frames[--regions->depth];
	struct region *region = frame->region;
	struct lane *lane = regions->lane;
	if (frame->type == FRAME_ROUTINE)
		lane->next_buffers = frame->buffers;
	if (!frame->shown) {
		if (has_met_beat(frame))
			region_met_beat(regions, frame);
		return;
	}
	if (UNLIKELY(probe.mode & MODE_COUNTERS) && has_room(regions))
		lane_at_boundary(lane);
	bool is_empty = frame->lines == lane->ordinal + lane->count && lane->count && !lane->pause_ticks;
	if (!is_empty && !has_room(regions))
		return;
	int64_t now = ticks_after_work();
	if (is_empty)
		lane->live->lines[lane->count - 1].dur = GREATER(now - frame->start, 1);
	else
		add_line(lane, KIND_LEAVE, now, region->name, region->site);
	region->ticks += now - frame->start;
	if (UNLIKELY(++region->entries >= region->review_after))
		region_review(regions, region);
	lane_publish(lane);
}

ALWAYS_INLINE void leave_to(struct regions *regions, int depth)
{
	while (regions->depth > depth || UNLIKELY(regions->depth && regions->frames[regions->depth - 1].leaving))
		leave_innermost(regions);
}
