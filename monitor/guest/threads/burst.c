#include "monitor/guest/threads/burst.h"

enum { FOLDED_LINES_MAX = 64 };

/* The ticks of a region's lines, or NONE unless they may be folded. */
static int64_t foldable_ticks(const struct line *first, const struct line *last)
{
	if (last == first || last - first >= FOLDED_LINES_MAX || last->name != thread_labels + NAME_omp_join)
		return NONE;
	int64_t ticks = 0;
	for (const struct line *line = first; line <= last; line++) {
		if (line->kind != KIND_CALL || line->name - thread_labels >= OPENMP_NAMES)
			return NONE;
		ticks += line->dur;
	}
	return ticks;
}

/* The region's first line stays, and the next becomes the burst's. That is given, with nothing counted yet. */
static struct line *begin_burst(struct line *first, const struct line *last)
{
	struct line *total = first + 1;
	*total = *last;
	total->dur = -first->dur;
	total->pairs = (struct pairs){{KEY_TEAM, KEY_REPEAT}, {first->pairs.values[0], 0}};
	first->pairs.keys[2] = KEY_REPEAT;
	return total;
}

enum team_folding fold_any_region(struct live_thread *thread, uint64_t end, int64_t since)
{
	struct live_track *track = thread->track;
	uint64_t place = thread->burst.region - 1 - track->ordinal;
	if (place >= end)
		return FOLD_NOT;
	struct line *first = &track->live->lines[place], *last = &track->live->lines[end - 1];
	int64_t ticks = foldable_ticks(first, last), until = last->time + last->dur;
	if (ticks < 0)
		return FOLD_NOT;
	bool goes_on = thread->burst.fold + 1 == thread->burst.region && place >= 2 && first[-2].time > since;
	add_to_burst(thread, goes_on ? first - 1 : begin_burst(first, last), ticks, until);
	track->count = goes_on ? place : place + 2;
	thread->burst.fold = next_ordinal(track);
	return goes_on ? FOLD_ON : FOLD_ANEW;
}
