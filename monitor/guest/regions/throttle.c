/* Regions that are counted instead of shown, for as long as they stay short.
 *
 * A counted entry reads no clock, only the heartbeat. Should a beat fall inside it, the region is looked at again.
 * If that entry was long, it gets its lines after all. Then, or if beats hit the region too often for its entries to
 * be short, it is shown again until it has had a run of short ones. */
#include <inttypes.h>

#include "monitor/guest/core/amends.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/regions/stack.h"

enum {
	SHORT_NANOSECONDS = 10000, /* the mean of a region that is throttled */
	LONG_NANOSECONDS = 100000, /* an entry that ends the throttling by itself */
	ENTRIES_A_REVIEW = 4096,
	BEATS_A_REVIEW = 8,
	BEATS_A_WEIGHING = 16,
};

static double nanoseconds_of(const struct regions *regions, int64_t ticks)
{
	struct clock_reading now = clock_read();
	return (double)ticks * (double)(now.nanoseconds - regions->birth.nanoseconds) /
	       (double)(now.ticks - regions->birth.ticks);
}

/* Without a heartbeat a region could grow unseen, so then none is throttled. */
static bool prepare(struct regions *regions, struct probe_region *region)
{
	if (in_signal_handler())
		return false;
	KEEP_ERRNO;
	int64_t start = clock_ticks();
	regions->throttles = regions->has_heartbeat = regions->has_heartbeat || heartbeat_join();
	track_paused(regions->track, start);
	if (regions->throttles && has_room(regions))
		regions_weigh_throttled(regions);
	return region->watched = regions->throttles;
}

static void start_review(struct probe_region *region, enum treatment treatment)
{
	region->treatment = treatment;
	region->entries = region->ticks = region->beats = 0;
	region->review_after = ENTRIES_A_REVIEW;
}

void region_review(struct regions *regions, struct probe_region *region)
{
	bool is_short = regions->throttles && region->treatment == SHOWN && region->name &&
			nanoseconds_of(regions, region->ticks) < (double)region->entries * SHORT_NANOSECONDS;
	if (is_short && (region->watched || prepare(regions, region)))
		start_review(region, COUNTED);
	else if (region->watched)
		start_review(region, region->treatment);
	else
		region->review_after += ENTRIES_A_REVIEW;
}

void region_start_tally(struct regions *regions, struct probe_frame *frame)
{
	struct live_track *track = regions->track;
	struct probe_region *region = frame->region;
	if (!has_room(regions)) {
		frame->watched = false;
		return;
	}
	if (region->watched && !region->announced) {
		KEEP_ERRNO;
		int64_t start = clock_ticks();
		region->announced = true;
		note("throttled %" PRIu32, region->name);
		track_paused(track, start);
	}
	regions->stretch += regions->stretch_end != track->ordinal + track->count;
	frame->start = clock_ticks();
	frame->timed = true;
	pairs_add(&add_line(track, KIND_COUNT, frame->start, region->name, region->site)->pairs, KEY_SKIPPED, 1);
	region->tally = track->ordinal + track->count - 1;
	region->stretch = regions->stretch;
	track_publish(track);
	regions->stretch_end = track->ordinal + track->count;
}

/* If the entry has lines inside, its `enter` belongs before them, where only the gatherer can still put it. */
static void show_entry(struct regions *regions, const struct probe_frame *frame, int64_t start, int64_t now)
{
	struct live_track *track = regions->track;
	const struct probe_region *region = frame->region;
	if (frame->tally < track->ordinal)
		amend_add(&(struct amend){(uint64_t)track->thread, frame->tally, .how = AMEND_UNCOUNT});
	else
		line_uncount(&track->live->lines[frame->tally - track->ordinal]);
	if (frame->lines == track->ordinal + track->count) {
		add_line(track, KIND_ENTER, start, region->name, region->site);
	} else {
		struct amend enter = {(uint64_t)track->thread, frame->lines, .how = AMEND_INSERT,
				      .depth = regions->depth};
		line_start(&enter.line, KIND_ENTER, start, region->name, region->site);
		amend_add(&enter);
	}
	track_line(track, KIND_LEAVE, now, region->name, region->site);
}

/* Beats hit a region in proportion to its time. */
static bool has_grown(struct probe_region *region)
{
	if (region->treatment != COUNTED || ++region->beats < BEATS_A_REVIEW)
		return false;
	bool grown = region->entries * SHORT_NANOSECONDS <= (int64_t)BEATS_A_REVIEW * HEARTBEAT_NANOSECONDS;
	start_review(region, COUNTED);
	return grown;
}

void region_met_beat(struct regions *regions, const struct probe_frame *frame)
{
	KEEP_ERRNO;
	int64_t now = clock_ticks(), start = frame->timed ? frame->start : heartbeat_after(frame->start);
	bool is_long = nanoseconds_of(regions, now - start) >= LONG_NANOSECONDS;
	if (is_long && regions->track->count < LIVE_LINES - HANDLER_SLACK) {
		HOLD_SIGNALS;
		show_entry(regions, frame, start, now);
		track_paused(regions->track, now);
		track_publish(regions->track);
	}
	if (is_long || has_grown(frame->region))
		start_review(frame->region, SHOWN);
	if (has_room(regions) && ++regions->beats % BEATS_A_WEIGHING == 0)
		regions_weigh_throttled(regions);
}
