#include "monitor/guest/core/call.h"

#include <inttypes.h>

#include "monitor/guest/core/fold.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/skipped.h"

enum { WEIGHINGS = 9, CALLS_A_WEIGHING = 128, LINES_WEIGHED = 4 };

/* The stack grows down, so a call whose frame is not above this one can no longer return. */
struct call *call_around(struct live_track *track, uintptr_t frame)
{
	while (track->depth) {
		struct call *call = &track->calls[track->depth - 1];
		if (call->frame > frame)
			return call;
		call_return(call);
		call_retract(call);
		call->joined = false;
		call_finish(call);
	}
	return NULL;
}

void call_silence(struct call *call)
{
	call->spare = *call->line;
	call->line = &call->spare;
	call->silent = true;
	call->first_unkept = call->track->unkept.length;
	call->track->count--;
}

struct line *call_line_unkept(struct call *call, enum kind kind, int64_t time, int64_t bytes)
{
	KEEP_ERRNO;
	if (bytes != NONE)
		call->line->bytes = GREATER(call->line->bytes, 0) + bytes;
	struct line *line = probe.mode & MODE_SUMMARY ? NULL : buffer_extend(&call->track->unkept, sizeof *line);
	line = line ? line : &call->track->nowhere;
	line_start(line, kind, time, call->name, call->site);
	return line;
}

struct line *call_defines(struct call *call, uint32_t name)
{
	if (probe.mode & MODE_SUMMARY)
		return call_line_unkept(call, KIND_DEF, call->end, NONE);
	return track_line(call->track, KIND_DEF, call->end, name, 0);
}

void call_retract(struct call *call)
{
	call->line->bytes = NONE;
	if (call->silent)
		call->track->unkept.length = LESSER(call->track->unkept.length, call->first_unkept);
	for (uint64_t ordinal = call->ordinal + !call->silent; ordinal < call->started; ordinal++)
		line_retract(call->track->thread, ordinal);
}

void call_settle(struct call *call)
{
	call->line->dur = call->end - call->start;
	if (call->line == &call->spare && !call->silent)
		line_amend(call->track->thread, call->ordinal, call->line);
	track_publish(call->track);
}

void call_finish_rarely(struct call *call)
{
	struct live_track *track = call->track;
	if (call->joined) {
		call->joined = false;
		return;
	}
	if (call->line != &call->spare)
		call_fold(call);
	else if (call->silent)
		skipped_take(call);
	else
		line_amend(track->thread, call->ordinal, call->line);
	track->depth = call->depth;
	track->next_buffers = (struct buffer_names){0};
	track_publish(track);
}

static __attribute__((noinline)) void empty_call(struct live_track *track, int lines)
{
	struct call *call = call_open_at(track, 0, 0, track->site_with_path ? CALLER() : 0, 0);
	for (int i = 0; i < lines; i++)
		pairs_add(&call_starts(call, KIND_SEND, i)->pairs, KEY_REQ, i);
	call_run(call);
	call_return(call);
	call_finish(call);
}

static int64_t weigh(struct live_track *track, int lines)
{
	int64_t least = INT64_MAX;
	for (int round = 0; round < WEIGHINGS; round++) {
		int64_t start = clock_ticks();
		for (int i = 0; i < CALLS_A_WEIGHING; i++)
			empty_call(track, lines);
		int64_t ticks = clock_ticks() - start;
		least = LESSER(least, ticks);
		track->count = 0;
		map_free(&track->totals);
		track_publish(track);
	}
	return least / CALLS_A_WEIGHING;
}

void calls_weigh(struct live_track *track)
{
	int64_t call = weigh(track, 0), lines = weigh(track, LINES_WEIGHED) - call;
	note("cost call %" PRId64, call);
	note("cost line %" PRId64, GREATER(lines, 0) / LINES_WEIGHED);
	note_clock();
}
