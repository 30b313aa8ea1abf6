/* A run: brief calls that follow each other closely, with no other line between them. Those with the same function,
 * path, file and outcome share a line, also where several kinds take turns. The lines lie end to end, so that they
 * never overlap, and the computing between the calls seems to come after them. */
#pragma once

#include "monitor/guest/core/call.h"
#include "monitor/guest/posix/functions.h"

enum { RUN_KINDS = 16, FOLDS_A_WEIGHING = 64 };

/* What a wrapper knows of its call. */
struct posix_call {
	uintptr_t site, frame;
	enum posix_function function;
	uint32_t file;
	int error;
	bool buffered; /* it has only copied to or from stdio's buffer. That is computing, and is not timed. */
};

struct call_run {
	uint64_t ordinal; /* the track's */
	int64_t start, end, gaps;
	uint64_t folds;	 /* of all the track's runs */
	int64_t entered; /* when the wrapper of a call that is being weighed began */
	int count;
	struct run_member {
		struct posix_call call;
		struct line *line; /* its `io` line follows, unless it is a sleep */
	} members[RUN_KINDS];
};

/* For a call that has returned: ends it, with its `io` line or as part of the run. */
void run_take(struct call *, const struct posix_call *, int64_t bytes);

void runs_start(void);

/* After a system call the caches are cold, and a wrapper takes several times as long as in a loop of its own. So some
 * that join a run are timed where they are. Each wrapper of a call on a descriptor begins with this. */
ALWAYS_INLINE void run_begin_weighing(const struct live_track *track)
{
	if (track && track->run && UNLIKELY(track->run->folds % FOLDS_A_WEIGHING == FOLDS_A_WEIGHING - 1))
		track->run->entered = clock_ticks();
}

/* Notes their mean, if there were enough. */
void runs_note_weight(void);

enum { FOLDED_REPEAT, FOLDED_MIN, FOLDED_MAX, IO_REPEAT = 2 };

void run_make_folded(struct run_member *);

ALWAYS_INLINE void run_count(struct run_member *member, int64_t bytes)
{
	struct line *line = member->line;
	if (UNLIKELY(line->pairs.keys[FOLDED_REPEAT] != KEY_REPEAT))
		run_make_folded(member);
	line->pairs.values[FOLDED_REPEAT]++;
	if (member->call.file)
		line[1].pairs.values[IO_REPEAT]++;
	if (bytes != NONE)
		line[1].bytes += bytes;
}

/* The short way for a buffered call, which needs neither a line nor the clock. False if it is the first of its kind. */
ALWAYS_INLINE bool run_count_buffered(struct live_track *track, const struct posix_call *call, int64_t bytes)
{
	struct call_run *run = track->run;
	if (UNLIKELY(track->run_end != track->ordinal + track->count || run->ordinal != track->ordinal))
		return false;
	for (struct run_member *member = run->members; member < run->members + run->count; member++)
		if (member->call.site == call->site && member->call.frame == call->frame && member->call.buffered &&
		    member->call.file == call->file && member->call.function == call->function) {
			run_count(member, bytes);
			return true;
		}
	return false;
}
