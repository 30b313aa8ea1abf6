/* Tiny regions are folded afterwards. The leader decides at the next fork, and each thread then adds its lines of the
 * region before to one omp_join. Such a burst reads as one region, whose threads spend that long in the runtime. */
#pragma once

#include "monitor/guest/threads/thread.h"

enum team_folding { FOLD_NOT, FOLD_ANEW, FOLD_ON };

ALWAYS_INLINE void add_to_burst(struct live_thread *thread, struct line *total, int64_t ticks, int64_t until)
{
	total->dur += ticks;
	total->time = until - total->dur;
	total[-1].pairs.values[2] = ++total->pairs.values[1];
	thread->run.end = 0;
}

/* What fold_region does, for a region of any shape. */
enum team_folding fold_any_region(struct live_thread *, uint64_t end, int64_t since);

/* Folds the latest region, whose lines end at place `end` of the live file, and leaves the burst's line as the last.
 * It goes on with a burst that lies just before it, if that began after `since`. Most often it does, and the region has
 * only the line that began it and its omp_join. */
ALWAYS_INLINE enum team_folding fold_region(struct live_thread *thread, uint64_t end, int64_t since)
{
	struct live_track *track = thread->track;
	uint64_t next = track->ordinal + end;
	if (UNLIKELY(thread->burst.fold + 2 != next || thread->burst.region + 1 != next || end < 4))
		return fold_any_region(thread, end, since);
	struct line *total = &track->live->lines[end - 3], *first = total + 1, *join = total + 2;
	if (UNLIKELY(first->name - thread_labels > NAME_omp_idle || join->name != thread_labels + NAME_omp_join ||
		     total[-1].time <= since))
		return fold_any_region(thread, end, since);
	add_to_burst(thread, total, first->dur + join->dur, join->time + join->dur);
	track->count = end - 2;
	return FOLD_ON;
}

/* For a pool's thread. Its open omp_idle must be its last line, and is that again afterwards. */
ALWAYS_INLINE void fold_in_pool(struct live_thread *thread, struct call *idle, enum team_folding folding)
{
	struct live_track *track = thread->track;
	if (UNLIKELY(idle->line == &idle->spare || idle->ordinal + 1 != next_ordinal(track)) ||
	    !fold_region(thread, track->count - 1, folding == FOLD_ON ? INT64_MIN : INT64_MAX))
		return;
	idle->ordinal = next_ordinal(track);
	idle->line = &track->live->lines[track->count++];
	line_start(idle->line, KIND_CALL, idle->start, thread_labels + NAME_omp_idle, idle->site);
}
