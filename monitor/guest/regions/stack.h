/* Entering and leaving. */
#pragma once

#include "monitor/guest/core/call.h"
#include "monitor/guest/regions/regions.h"

ALWAYS_INLINE bool has_room(struct regions *regions)
{
	return !UNLIKELY(regions->track->count > LIVE_LINES - TRACK_SLACK) || regions_make_room(regions);
}

/* A pause is shown first, since it came first. */
ALWAYS_INLINE struct line *add_line(struct live_track *track, enum kind kind, int64_t time, uint32_t name,
				    uintptr_t site)
{
	if (UNLIKELY(track->pause_ticks))
		track_show_pause(track);
	return track_line(track, kind, time, name, site);
}

/* Whether the region has a count line that can go on counting. */
ALWAYS_INLINE bool has_tally(const struct regions *regions, const struct probe_region *region)
{
	const struct live_track *track = regions->track;
	bool is_latest = region->stretch == regions->stretch && regions->stretch_end == track->ordinal + track->count;
	return (is_latest || (probe.mode & MODE_SUMMARY && region->stretch)) && region->tally >= track->ordinal;
}

/* The count grows in the mapped file, so it is exact however the thread ends. */
ALWAYS_INLINE void count_entry(struct regions *regions, struct probe_region *region, struct probe_frame *frame,
			       bool with_tally)
{
	struct live_track *track = regions->track;
	frame->watched = region->watched;
	frame->start = heartbeat_latest();
	if (UNLIKELY(!with_tally))
		region_start_tally(regions, frame);
	else
		track->live->lines[region->tally - track->ordinal].pairs.values[0]++;
	frame->tally = region->tally;
	frame->lines = track->ordinal + track->count;
	region->entries++;
}

/* The next frame, for which there must be room. */
ALWAYS_INLINE struct probe_frame *frame_start(struct regions *regions, struct probe_region *region,
					      enum frame_type type, bool shown)
{
	struct probe_frame *frame = &regions->frames[regions->depth];
	frame->region = region;
	frame->type = type;
	frame->shown = shown;
	frame->watched = frame->timed = frame->leaving = false;
	if (type == FRAME_ROUTINE) {
		frame->buffers = regions->track->next_buffers;
		regions->track->next_buffers = (struct buffer_names){0};
	}
	return frame;
}

/* Returns the scope: the depth with this region. */
ALWAYS_INLINE int enter(struct regions *regions, struct probe_region *region, enum frame_type type)
{
	if (UNLIKELY(regions->depth == regions->capacity) && !regions_grow(regions))
		return 0;
	struct live_track *track = regions->track;
	enum treatment treatment = UNLIKELY(probe.mode & MODE_PAUSED) ? HIDDEN : region->treatment;
	bool shown = treatment == SHOWN && has_room(regions);
	struct probe_frame *frame = frame_start(regions, region, type, shown);
	if (shown) {
		track_at_boundary(track);
		frame->start = clock_ticks();
		add_line(track, KIND_ENTER, frame->start, region->name, region->site);
		frame->lines = track->ordinal + track->count;
		track_publish(track);
	} else if (treatment == COUNTED) {
		count_entry(regions, region, frame, has_tally(regions, region));
	}
	return ++regions->depth;
}

/* A processor runs ahead, and would hide anything from none to all of a probe behind the region's last instructions.
 * Waiting for them gives a short region its true length, and a probe the same cost everywhere, which can be taken out.
 */
ALWAYS_INLINE int64_t ticks_after_work(void)
{
	if (!clock_is_quick())
		return clock_ticks();
	clock_quick_fence();
	return clock_quick_ticks();
}

ALWAYS_INLINE bool has_met_beat(const struct probe_frame *frame)
{
	return UNLIKELY(frame->watched && heartbeat_latest() > frame->start);
}

/* A region with nothing inside, which is where the cost tells, takes one line: its enter, with a duration. */
ALWAYS_INLINE void leave_innermost(struct regions *regions)
{
	const struct probe_frame *frame = &regions->frames[--regions->depth];
	struct probe_region *region = frame->region;
	struct live_track *track = regions->track;
	if (frame->type == FRAME_ROUTINE)
		track->next_buffers = frame->buffers;
	if (!frame->shown) {
		if (has_met_beat(frame))
			region_met_beat(regions, frame);
		return;
	}
	if (UNLIKELY(probe.mode & MODE_COUNTERS) && has_room(regions))
		track_at_boundary(track);
	bool is_empty = frame->lines == track->ordinal + track->count && track->count && !track->pause_ticks;
	if (!is_empty && !has_room(regions))
		return;
	int64_t now = ticks_after_work();
	if (is_empty)
		track->live->lines[track->count - 1].dur = GREATER(now - frame->start, 1);
	else
		add_line(track, KIND_LEAVE, now, region->name, region->site);
	region->ticks += now - frame->start;
	if (UNLIKELY(++region->entries >= region->review_after))
		region_review(regions, region);
	track_publish(track);
}

ALWAYS_INLINE void leave_to(struct regions *regions, int depth)
{
	while (regions->depth > depth || UNLIKELY(regions->depth && regions->frames[regions->depth - 1].leaving))
		leave_innermost(regions);
}
