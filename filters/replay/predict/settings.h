/* What a replay changes. Zeroed is nothing. */
#pragma once

#include "filters/replay/graph/graph.h"

enum { SPEEDUPS_MAX = 32, NAMES_MAX = 8, BALANCES_MAX = 16 };

struct setting {
	bool set;
	double value;
};

struct names {
	const struct word *all[NAMES_MAX];
	size_t count;
};

/* Some work that is spread over the nodes. */
struct balanced_work {
	const struct word *name; /* NULL: all computing */
	struct names uneven;	 /* what it leaves alone */
};

struct settings {
	struct setting latency, overhead, per_byte; /* nanoseconds */
	struct setting eager;
	struct setting io; /* how many times as fast calls on files are */
	bool ideal;
	bool keeps_probes; /* even of calls that take no time, so that computing stays as measured */
	struct speedup {
		int32_t node;		 /* or NONE for all */
		const struct word *name; /* or NULL */
		double factor;
		bool serial; /* only outside parallel regions */
	} speedups[SPEEDUPS_MAX];
	size_t speedup_count;
	struct setting teams; /* a factor for the time in threads' calls; it comes with one of the speed-ups */
	bool own_cores;	      /* for each thread; this too has a speed-up, if there are samples off the processor */
	struct balanced_work balances[BALANCES_MAX]; /* each leaves out the work of those before it */
	size_t balance_count;
	bool balances_threads;
	const struct word *balanced_region; /* over its threads */
	struct names skipped;
	struct names costly; /* the calls that `ideal` leaves alone */
	bool unmonitored;    /* takes out the probes and flushes */
};

/* -1 with a fault that names the bad setting and the valid ones. Without a trace, names and nodes pass. */
int settings_parse(struct trace *, const char *text, struct settings *);

/* Checks them likewise, and gives their text without the balances of the nodes: NULL if none is left. */
int settings_without_balance(struct trace *, const char *text, const struct word **rest);

/* Whether the activity is a call with this name or site. */
bool activity_is_call_of(const struct activity *, const struct word *name);

/* Whether it is a collective, I/O call or threads' call besides. */
bool activity_is_skipped_by(const struct activity *, const struct word *name);
