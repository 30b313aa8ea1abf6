/* A thread's lines. They go straight into a mapped file, so that even kill -9 loses none that was published.
 * Only its own thread touches a track, and never from a signal handler. */
#pragma once

#include <string.h>

#include "monitor/base/map.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/core/segments.h"
#include "monitor/guest/core/vacancy.h"

enum {
	CALL_DEPTH = 32,
	TRACK_SLACK = 64, /* a call that finds less room flushes first, so that few calls straddle a flush */
	TRACK_PAGES = 256,
	PAGE_SHIFT = 12,
};

/* A call in progress; see call.h. It lives in the track, since an error handler may jump out of the wrapper. */
struct call {
	struct line *line; /* its own line, which may be changed until call_finish */
	struct live_track *track;
	int64_t start, end; /* `end` is `start` until it returns */
	uintptr_t site, frame;
	uint64_t ordinal, started; /* of its line, and of the first line after those that it started */
	size_t first_unkept;	   /* if it is silent: where its lines start in the track's `unkept` */
	uint32_t name;
	bool returned;
	bool silent;	/* it leaves no lines of its own */
	bool fruitless; /* a poll that found nothing */
	bool binding;	/* a wrapper of another language opened it, and the C wrapper may join */
	bool joined;
	uint8_t depth;	   /* of the track, outside it */
	struct line spare; /* `line` points here if it is silent, or was flushed while open */
};

/* The labels for `buf=`: the variables that a call sends from and receives into. */
struct buffer_names {
	uint32_t sent, received;
};

struct live_track {
	struct live *live;
	uint64_t count, ordinal; /* ahead of those in `live` until track_publish */
	uint64_t shortcut_until; /* a count, which is 0 without a quick clock; see shortcut.h */
	int depth, thread;
	int64_t pause_start, pause_ticks; /* a flush that has no line yet */
	struct buffer_names next_buffers; /* of the next call */
	/* See ../stacks/. A signal handler reads the last two while the depth is 0. */
	uintptr_t (*site_with_path)(struct live_track *, uintptr_t site); /* NULL: calls have no paths */
	struct stack_walker *walker;					  /* the thread's, while calls have paths */
	void (*after_long_interval)(struct live_track *, int64_t since);
	int64_t long_interval;
	int64_t boundary,
		outside; /* the ticks of the latest entry or exit of a call, and those outside calls until then */
	struct sensors *sensors;			 /* see ../sensors/ */
	struct regions *regions;			 /* see ../regions/ */
	bool (*is_in_region)(const struct live_track *); /* one that has lines; for a signal handler */
	struct call_run *run;				 /* see ../posix/ */
	uint64_t run_end, sleep_end; /* the ordinal after the run's last line, and after the latest sleep's */
	struct line *last_poll;
	struct map totals;	      /* with MODE_SUMMARY */
	uintptr_t pages[TRACK_PAGES]; /* of code whose module has been noted */
	struct call calls[CALL_DEPTH];
	struct line nowhere;  /* for lines that are not kept */
	struct buffer unkept; /* of struct line: those of silent calls, until skipped.h has counted them */
	struct segments segments;
	bool stopped;
	struct succession succession;
	struct stack_walker *own_walker; /* these two are passed on with it */
	struct live_thread *own_thread;
};

extern PER_THREAD struct live_track *this_track;

/* So many more samples are the monitor's, whatever that has called. They are counted down, since a handler of the
 * program's may jump out of the block. */
extern PER_THREAD volatile int own_samples;

static inline int own_work_begin(void)
{
	enum { OWN_SAMPLES_MAX = 4 };
	int outside = own_samples;
	own_samples = OWN_SAMPLES_MAX;
	return outside;
}

static inline void own_work_end(const int *outside)
{
	own_samples = LESSER(*outside, own_samples);
}
/* Until the end of the block. */
#define AT_OWN_WORK __attribute__((cleanup(own_work_end), unused)) const int own_work = own_work_begin()

/* This thread's track, made if need be. NULL if the process is not being recorded. A track whose file could not be
 * made works all the same, so that a full disk changes nothing but the trace. */
struct live_track *track_get(void);

/* The same, but it makes none: a thread without one can only take one over. */
struct live_track *track_if_any(void);

/* At the process's end, for this thread's track and the vacant ones. They stay open. */
void tracks_settle(void);

void track_tell_boundary(struct live_track *);

/* Just before the clock is read for the entry or the exit of a call or region. */
static inline void track_at_boundary(struct live_track *track)
{
	if (UNLIKELY(probe.mode & MODE_COUNTERS))
		track_tell_boundary(track);
}

/* Moves the lines to the segments. */
void track_flush(struct live_track *);

void track_learn_site(struct live_track *, uintptr_t site);

/* Every address that goes into a line passes here first. */
static inline void track_know_site(struct live_track *track, uintptr_t site)
{
	uintptr_t page = site >> PAGE_SHIFT;
	if (UNLIKELY(track->pages[page % TRACK_PAGES] != page))
		track_learn_site(track, site);
}

static inline void line_start_untimed(struct line *line, enum kind kind, uint32_t name, uintptr_t site)
{
	line->dur = 0;
	line->site = site;
	line->bytes = NONE;
	line->peer = NONE;
	line->tag = LINE_NO_TAG;
	line->name = name;
	line->comm = 0;
	line->kind = kind;
	memset(line->pairs.keys, 0, sizeof line->pairs.keys);
}

static inline void line_start(struct line *line, enum kind kind, int64_t time, uint32_t name, uintptr_t site)
{
	line->time = time;
	line_start_untimed(line, kind, name, site);
}

/* A new line, good until the next one. A time before the previous line's is moved up to it. */
static inline struct line *track_line(struct live_track *track, enum kind kind, int64_t time, uint32_t name,
				      uintptr_t site)
{
	if (UNLIKELY(track->count == LIVE_LINES))
		track_flush(track);
	struct line *line = &track->live->lines[track->count++];
	line_start(line, kind, time, name, site);
	return line;
}

void track_show_pause(struct live_track *);

/* Makes the lines so far count, should the process die. */
static inline void track_publish(struct live_track *track)
{
	if (UNLIKELY(track->pause_ticks))
		track_show_pause(track);
	__atomic_store_n(&track->live->count, track->count, __ATOMIC_RELEASE);
}

/* Call it before reading the clock for a new event, so that a flush falls before the event. */
static inline void track_make_room(struct live_track *track)
{
	if (UNLIKELY(track->count > LIVE_LINES - TRACK_SLACK)) {
		track_flush(track);
		track_publish(track);
	}
}

/* The monitor has held the thread up from `start` until now. The next track_publish adds a `flush` line. */
void track_paused(struct live_track *, int64_t start);

/* Takes back a line of any thread, whose `ordinal + count` was `ordinal` when it was made. */
void line_retract(int thread, uint64_t ordinal);

/* Replaces a line that has been flushed. */
void line_amend(int thread, uint64_t ordinal, const struct line *);

int tracks_made(void);
void tracks_forget(void);
