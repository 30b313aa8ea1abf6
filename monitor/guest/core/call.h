/* The hot path. A wrapper is:
 *
 *	struct call *call = call_enter(name, site);	NULL: just call the library
 *	call_starts(call, KIND_SEND, bytes)->peer = ...;
 *	call_run(call);
 *	... the library's function ...
 *	call_return(call);
 *	call_ends(call, KIND_RECV, bytes)->peer = ...;
 *	call_finish(call);
 */
#pragma once

#include "monitor/guest/core/track.h"

#define FRAME() ((uintptr_t)__builtin_frame_address(0))

/* The call that this thread is inside, or NULL. It first closes those that a longjmp or an exception has left. */
struct call *call_around(struct live_track *, uintptr_t frame);

void call_silence(struct call *);
void call_finish_rarely(struct call *);

/* The thread enters or leaves a call, and last did so at `since`. */
ALWAYS_INLINE void call_passes(struct live_track *track, int64_t since, int64_t now, bool from_outside)
{
	track->boundary = now;
	track->outside += from_outside ? now - since : 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (UNLIKELY(now - since > track->long_interval))
		track->after_long_interval(track, from_outside ? since : now);
}

/* What stands for the site in a line. */
ALWAYS_INLINE uintptr_t call_site(struct live_track *track, uintptr_t site)
{
	if (LIKELY(track->site_with_path))
		return track->site_with_path(track, site);
	track_know_site(track, site);
	return site;
}

/* What a call is opened with. `depth` is the track's, which must be under CALL_DEPTH: where that is a constant, the
 * compiler finds the call without arithmetic. */
struct call_opening {
	int depth;
	uint32_t name;
	uintptr_t site, frame;
};

ALWAYS_INLINE struct call *call_begin(struct live_track *track, struct call_opening opening)
{
	struct call *call = &track->calls[opening.depth];
	call->site = opening.site;
	call->frame = opening.frame;
	call->name = opening.name;
	call->returned = call->silent = call->fruitless = call->binding = call->joined = false;
	__atomic_signal_fence(__ATOMIC_SEQ_CST); /* a sample reads the innermost call */
	track->depth = opening.depth + 1;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return call;
}

/* The halves of opening a call. Between them the caller reads the clock, and may take its latest lines back. */
ALWAYS_INLINE void call_push(struct live_track *track, struct call_opening opening)
{
	track_make_room(track);
	track_at_boundary(track);
	call_begin(track, opening);
}

ALWAYS_INLINE struct call *call_stamp(struct live_track *track, struct call_opening opening, int64_t now)
{
	struct call *call = &track->calls[opening.depth];
	uint64_t count = track->count++;
	struct line *line = call->line = &track->live->lines[count];
	call->ordinal = track->ordinal + count;
	call->start = call->end = now;
	line_start(line, KIND_CALL, now, opening.name, opening.site);
	line->dur = LINE_OPEN;
	call_passes(track, track->boundary, now, !opening.depth);
	if (UNLIKELY(probe.mode & MODE_PAUSED))
		call_silence(call);
	return call;
}

ALWAYS_INLINE struct call *call_open_at(struct live_track *track, int depth, uint32_t name, uintptr_t site,
					uintptr_t frame)
{
	struct call_opening opening = {depth, name, call_site(track, site), frame};
	call_push(track, opening);
	return call_stamp(track, opening, clock_ticks());
}

ALWAYS_INLINE struct call *call_open(struct live_track *track, uint32_t name, uintptr_t site, uintptr_t frame)
{
	return call_open_at(track, track->depth, name, site, frame);
}

/* For a library whose inner calls are never the program's: NULL inside another call. */
ALWAYS_INLINE struct call *call_enter(uint32_t name, uintptr_t site)
{
	struct live_track *track = this_track;
	if (UNLIKELY(!track || track->depth) && (!(track = track_get()) || call_around(track, FRAME())))
		return NULL;
	return call_open_at(track, 0, name, site, FRAME());
}

/* Whether the lines that the call starts and ends are kept. */
static inline bool call_is_detailed(const struct call *call)
{
	return !call->silent && !(probe.mode & MODE_SUMMARY);
}

/* The label for `buf=` on a line of this kind, or 0. A collective has what it sends, unless that has no name. */
static inline uint32_t call_buffer(const struct call *call, enum kind kind)
{
	struct buffer_names names = call->track->next_buffers;
	bool receives =
		kind == KIND_POST || kind == KIND_RECV || kind == KIND_GET || (kind == KIND_COLL && !names.sent);
	return receives ? names.received : names.sent;
}

struct line *call_line_unkept(struct call *, enum kind, int64_t time, int64_t bytes);

ALWAYS_INLINE struct line *call_line(struct call *call, enum kind kind, int64_t time, int64_t bytes)
{
	if (UNLIKELY(!call_is_detailed(call)))
		return call_line_unkept(call, kind, time, bytes);
	struct line *line = track_line(call->track, kind, time, call->name, call->site);
	line->bytes = bytes;
	return line;
}

/* A line at the call's entry, or at its exit. */
ALWAYS_INLINE struct line *call_starts(struct call *call, enum kind kind, int64_t bytes)
{
	return call_line(call, kind, call->start, bytes);
}

ALWAYS_INLINE struct line *call_ends(struct call *call, enum kind kind, int64_t bytes)
{
	return call_line(call, kind, call->end, bytes);
}

/* A `def` line at the call's entry or, once it has returned, its exit. It is kept while recording is paused. */
struct line *call_defines(struct call *, uint32_t name);

static inline void call_run(struct call *call)
{
	call->started = call->track->ordinal + call->track->count;
	track_publish(call->track);
}

/* A peer and tag on the call's own line say what it waits for, and go when it returns. */
static inline void call_return(struct call *call)
{
	track_at_boundary(call->track);
	call->end = clock_ticks();
	call->returned = true;
	call->line->peer = NONE;
	call->line->tag = LINE_NO_TAG;
	call_passes(call->track, call->track->boundary, call->end, false);
}

/* Puts a call that has returned into the part as it stands, though its wrapper has more to do. */
void call_settle(struct call *);

/* Takes back the lines that the call started: it failed. */
void call_retract(struct call *);

ALWAYS_INLINE void call_finish(struct call *call)
{
	struct live_track *track = call->track;
	call->line->dur = call->end - call->start;
	if (UNLIKELY(probe.mode || call->joined || call->line == &call->spare)) {
		call_finish_rarely(call);
		return;
	}
	track->depth = call->depth;
	track->next_buffers = (struct buffer_names){0};
	track_publish(track);
}

/* Notes what a call and a line cost on this host. The track must be empty, and is left so. */
void calls_weigh(struct live_track *);
