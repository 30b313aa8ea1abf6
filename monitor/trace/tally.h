/* Adds up one thread's events by name. The writer does it too, so that a profile needs no events to be read. */
#pragma once

#include "monitor/trace/event/nesting.h"

enum { NESTING_MAX = 1 << 20 };

/* These numbers are in trace files. */
enum total_type {
	TOTAL_CALL,
	TOTAL_REGION,
	/* The rest have no name unless it says so, and count in `calls`. */
	TOTAL_SENT,	  /* `send` lines and their bytes */
	TOTAL_FLUSH,	  /* `flush` lines and their time */
	TOTAL_INCOMPLETE, /* unfinished calls, and `def end` with complete=no */
	TOTAL_PROBE,	  /* `def probe`, with the sum of call= as the time */
	TOTAL_HOST,	  /* `def node`, named by its host= */
	TOTAL_CUT,	  /* `def cut` */
	TOTAL_SAMPLED,	  /* a routine, with the time of the samples that hold it and, as `self`, that end in it */
	TOTAL_TYPES
};

struct total_key {
	uint64_t type;
	const struct word *name;
	const struct word *site; /* in a tally by site */
};

struct total {
	struct total_key key;
	const struct word *site; /* the first one */
	int64_t calls, time, self, bytes;
	int64_t min, max; /* NONE while nothing has been timed */
	uint32_t open;	  /* entries of a region that have not been left; of a routine, its latest sample */
};

struct tally {
	struct map totals;
	struct nesting nesting;
	int64_t reach; /* the latest event_end */
	uint32_t samples;
	bool by_site;
	uint8_t hints[64]; /* where in `totals` a name was found last, which saves most look-ups */
};

struct tally tally_new(bool by_site);

/* -1 with a fault if calls and regions nest deeper than NESTING_MAX. */
int tally_add(struct tally *, const struct event *);

/* Ends what is still open at the thread's end. The totals are whole only after this. */
void tally_finish(struct tally *, int64_t end);

struct tally tally_copy(const struct tally *);
void tally_free(struct tally *);

/* Adds the figures of `part` to `sum`, which may be zeroed. */
void total_merge(struct total *sum, const struct total *part);
