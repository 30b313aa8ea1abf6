/* The short way through call.h, for the few functions that programs call in tight loops. It gives the same lines.
 *
 *	struct live_track *track = shortcut_track();	NULL, or a change of mind: take the long way
 *	struct shortcut way = shortcut_enter(track, name, site);
 *	shortcut_line(&way, KIND_SEND)->peer = ...;
 *	shortcut_run(&way);
 *	... the library's function ...
 *	if (!shortcut_return(&way))			go on the long way with `way.call`, from call_return
 *	shortcut_line(&way, KIND_RECV)->peer = ...;
 *	shortcut_finish(&way);
 *
 * All that is unusual is ruled out twice, before and after the library's function. What the long way looks up for each
 * line stays in registers here, so nothing may take the address of a `struct shortcut` out of line. */
#pragma once

#include "monitor/guest/core/call.h"

enum { SHORTCUT_LINES_MAX = TRACK_SLACK }; /* with the call's own */

struct shortcut {
	struct live_track *track;
	struct call *call;
	struct line *line, *next; /* the call's own, and the place of a further one */
	uint64_t count;		  /* the track's, once the lines so far are published */
	uint64_t ordinal;	  /* the track's */
	int64_t now;		  /* once it has returned */
	uintptr_t site;
	uint32_t name;
	bool has_returned, has_ending; /* the latter: lines at its exit */
};

/* Not 0 if the short way is closed, for a mode, a pause or the names of buffers. */
ALWAYS_INLINE uint64_t track_news(const struct live_track *track)
{
	uint64_t buffers;
	memcpy(&buffers, &track->next_buffers, sizeof buffers);
	return probe.mode | (uint64_t)track->pause_ticks | buffers;
}

ALWAYS_INLINE struct live_track *shortcut_track(void)
{
	struct live_track *track = this_track;
	bool is_open = LIKELY(track) && LIKELY(!((unsigned)track->depth | track_news(track))) &&
		       LIKELY(track->count < track->shortcut_until);
	return is_open ? track : NULL;
}

/* A line at the call's entry or, once it has returned, its exit. */
ALWAYS_INLINE struct line *shortcut_line(struct shortcut *way, enum kind kind)
{
	if (way->has_returned)
		way->next->time = way->now;
	line_start_untimed(way->next, kind, way->name, way->site);
	way->has_ending = way->has_returned;
	way->count++;
	return way->next++;
}

/* The site is what call_site gives. */
ALWAYS_INLINE struct shortcut shortcut_enter(struct live_track *track, uint32_t name, uintptr_t site)
{
	struct call *call = call_begin(track, (struct call_opening){0, name, site, FRAME()});
	struct shortcut way = {track, call, .site = site, .name = name};
	way.count = track->count;
	way.ordinal = track->ordinal;
	way.next = &track->live->lines[way.count];
	__asm__("" : "+r"(way.next)); /* or GCC works the address out anew after the library's function */
	call->ordinal = way.ordinal + way.count;
	call->line = way.line = shortcut_line(&way, KIND_CALL);
	way.line->dur = LINE_OPEN;
	return way;
}

ALWAYS_INLINE void shortcut_publish(const struct shortcut *way)
{
	way->track->count = way->count;
	__atomic_store_n(&way->track->live->count, way->count, __ATOMIC_RELEASE);
}

/* The lines so far get their time only here: reading the clock takes long, and their stores finish meanwhile. */
ALWAYS_INLINE void shortcut_run(const struct shortcut *way)
{
	way->call->started = way->ordinal + way->count;
	int64_t now = way->call->start = clock_quick_ticks();
	for (struct line *line = way->line; line != way->next; line++)
		line->time = now;
	shortcut_publish(way);
	call_passes(way->track, way->track->boundary, now, true);
}

/* False if anything has happened meanwhile, such as a call from a callback. */
ALWAYS_INLINE bool shortcut_return(struct shortcut *way)
{
	struct live_track *track = way->track;
	if (UNLIKELY(track_news(track) || track->count != way->count || way->call->line != way->line))
		return false;
	way->now = clock_quick_ticks();
	way->has_returned = true;
	way->site = way->line->site;
	way->name = way->line->name;
	return true;
}

ALWAYS_INLINE void shortcut_finish(const struct shortcut *way)
{
	way->line->peer = NONE;
	way->line->tag = LINE_NO_TAG;
	int64_t start = way->line->time;
	way->line->dur = way->now - start;
	if (way->has_ending)
		shortcut_publish(way);
	call_passes(way->track, start, way->now, false);
	way->track->depth = 0;
}
