/* A thread's lines. They go straight into a mapped file, so that even kill -9 loses none that was published.
 * Only its own thread touches a lane, and never from a signal handler. */
#pragma once

#include <string.h>

#include "monitor/batch.h"
#include "monitor/probe/probe.h"
#include "monitor/trace/map.h"

enum {
	CALL_DEPTH = 32,
	LANE_SLACK = 64, /* a call that finds less room flushes first, so that few calls straddle a flush */
	LANE_PAGES = 256,
	PAGE_SHIFT = 12,
};

/* A call in progress; see call.h. It lives in the lane, since an error handler may jump out of the wrapper. */
struct call {
	struct line *line; /* its own line, which may be changed until call_finish */
	struct lane *lane;
	int64_t start, end; /* `end` is `start` until it returns */
	uintptr_t site, frame;
	uint64_t ordinal, started; /* of its line, and of the first line after those that it started */
	size_t first_unkept;	   /* if it is silent: where its lines start in the lane's `unkept` */
	uint32_t name;
	bool returned;
	bool silent;	/* it leaves no lines of its own */
	bool fruitless; /* a poll that found nothing */
	bool binding;	/* a wrapper of another language opened it, and the C wrapper may join */
	bool joined;
	struct line spare; /* `line` points here if it is silent, or was flushed while open */
};

/* The labels for `buf=`: the variables that a call sends from and receives into. */
struct buffer_names {
	uint32_t sent, received;
};

struct lane {
	struct live *live;
	uint64_t count, ordinal; /* ahead of those in `live` until lane_publish */
	int depth, thread;
	int64_t pause_start, pause_ticks; /* a flush that has no line yet */
	struct buffer_names next_buffers; /* of the next call */
	struct sensors *sensors;	  /* see monitor/sensors/ */
	struct regions *regions;	  /* see monitor/regions/ */
	void (*closing)(struct lane *);	  /* runs at the thread's exit, while lines can still be added */
	struct line *last_poll;
	struct map totals;	     /* with MODE_SUMMARY */
	uintptr_t pages[LANE_PAGES]; /* of code whose module has been noted */
	struct call calls[CALL_DEPTH];
	struct line nowhere;  /* for lines that are not kept */
	struct buffer unkept; /* of struct line: those of silent calls, until skipped.h has counted them */
	struct batch batch;
	bool stopped;
};

extern PER_THREAD struct lane *this_lane;

/* This thread's lane, made if need be. NULL if the process is not being recorded. A lane whose file could not be
 * made works all the same, so that a full disk changes nothing but the trace. */
struct lane *lane_get(void);

/* Weak, since the library for static programs has no sensors. */
extern const struct sensor_hooks {
	void (*start)(struct lane *), (*stop)(struct lane *), (*read_counters)(struct lane *);
} sensor_hooks __attribute__((weak));

/* Just before the clock is read for the entry or the exit of a call or region. */
static inline void lane_at_boundary(struct lane *lane)
{
	if (UNLIKELY(probe.mode & MODE_COUNTERS))
		sensor_hooks.read_counters(lane);
}

/* Packs the lines and appends them to the chunks. */
void lane_flush(struct lane *);

void lane_learn_site(struct lane *, uintptr_t site);

/* Every address that goes into a line passes here first. */
static inline void lane_know_site(struct lane *lane, uintptr_t site)
{
	uintptr_t page = site >> PAGE_SHIFT;
	if (UNLIKELY(lane->pages[page % LANE_PAGES] != page))
		lane_learn_site(lane, site);
}

static inline void line_start(struct line *line, enum kind kind, int64_t time, uint32_t name, uintptr_t site)
{
	line->time = time;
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

/* A new line, good until the next one. A time before the previous line's is moved up to it. */
static inline struct line *lane_line(struct lane *lane, enum kind kind, int64_t time, uint32_t name, uintptr_t site)
{
	if (UNLIKELY(lane->count == LIVE_LINES))
		lane_flush(lane);
	struct line *line = &lane->live->lines[lane->count++];
	line_start(line, kind, time, name, site);
	return line;
}

void lane_show_pause(struct lane *);

/* Makes the lines so far count, should the process die. */
static inline void lane_publish(struct lane *lane)
{
	if (UNLIKELY(lane->pause_ticks))
		lane_show_pause(lane);
	__atomic_store_n(&lane->live->count, lane->count, __ATOMIC_RELEASE);
}

/* Call it before reading the clock for a new event, so that a flush falls before the event. */
static inline void lane_make_room(struct lane *lane)
{
	if (UNLIKELY(lane->count > LIVE_LINES - LANE_SLACK)) {
		lane_flush(lane);
		lane_publish(lane);
	}
}

/* The monitor has held the thread up from `start` until now. The next lane_publish adds a `flush` line. */
void lane_paused(struct lane *, int64_t start);

/* Takes back a line of any thread, whose `ordinal + count` was `ordinal` when it was made. */
void line_retract(int thread, uint64_t ordinal);

/* Replaces a line that has been flushed. */
void line_amend(int thread, uint64_t ordinal, const struct line *);

/* Leaves a change of any sort to the gatherer. */
void amend_add(const struct amend *);

int lanes_made(void);
void lanes_forget(void);
