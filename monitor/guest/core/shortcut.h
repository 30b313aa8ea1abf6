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
	int64_t now;
	uintptr_t site;
	uint32_t name;
};

ALWAYS_INLINE bool track_has_news(const struct live_track *track)
{
	uint64_t buffers;
	memcpy(&buffers, &track->next_buffers, sizeof buffers);
	return (uint64_t)track->pause_ticks | buffers;
}

/* Where the processor has a counter, the short way reads no other clock. */
#ifdef __x86_64__
#define SHORTCUT_HAS_CLOCK clock_by_counter
#define SHORTCUT_TICKS() ((int64_t)__builtin_ia32_rdtsc())
#else
#define SHORTCUT_HAS_CLOCK true
#define SHORTCUT_TICKS() clock_ticks()
#endif

ALWAYS_INLINE struct live_track *shortcut_track(void)
{
	struct live_track *track = this_track;
	return LIKELY(track && !((unsigned)track->depth | probe.mode) && !track_has_news(track) &&
		      track->count <= LIVE_LINES - SHORTCUT_LINES_MAX && SHORTCUT_HAS_CLOCK)
		       ? track
		       : NULL;
}

/* A line at the call's entry or, once it has returned, its exit. */
ALWAYS_INLINE struct line *shortcut_line(struct shortcut *way, enum kind kind)
{
	line_start(way->next, kind, way->now, way->name, way->site);
	way->count++;
	return way->next++;
}

/* The site is what call_site gives. */
ALWAYS_INLINE struct shortcut shortcut_enter(struct live_track *track, uint32_t name, uintptr_t site)
{
	struct call *call = call_begin(track, (struct call_opening){0, name, site, FRAME()});
	struct shortcut way = {track, call, .now = SHORTCUT_TICKS(), .site = site, .name = name};
	way.count = track->count;
	way.next = &track->live->lines[way.count];
	__asm__("" : "+r"(way.next)); /* or GCC works the address out anew after the library's function */
	call->ordinal = track->ordinal + way.count;
	call->start = way.now;
	call->line = way.line = shortcut_line(&way, KIND_CALL);
	way.line->dur = LINE_OPEN;
	return way;
}

ALWAYS_INLINE void shortcut_publish(const struct shortcut *way)
{
	way->track->count = way->count;
	__atomic_store_n(&way->track->live->count, way->count, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void shortcut_run(const struct shortcut *way)
{
	way->call->started = way->track->ordinal + way->count;
	shortcut_publish(way);
	call_passes(way->track, way->now, true);
}

/* False if anything has happened meanwhile, such as a call from a callback. */
ALWAYS_INLINE bool shortcut_return(struct shortcut *way)
{
	struct live_track *track = way->track;
	if (UNLIKELY(probe.mode || track_has_news(track) || track->count != way->count || way->call->line != way->line))
		return false;
	way->now = SHORTCUT_TICKS();
	way->site = way->line->site;
	way->name = way->line->name;
	return true;
}

ALWAYS_INLINE void shortcut_finish(const struct shortcut *way)
{
	way->line->peer = NONE;
	way->line->tag = LINE_NO_TAG;
	way->line->dur = way->now - way->line->time;
	shortcut_publish(way);
	call_passes(way->track, way->now, false);
	way->track->depth = 0;
}
