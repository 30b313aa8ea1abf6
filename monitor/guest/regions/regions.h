/* A thread's regions: those that it knows, and those that it is inside. Nothing here is shared between threads. */
#pragma once

#include "monitor/base/hash.h"
#include "monitor/guest/core/stack.h"
#include "monitor/guest/regions/heartbeat.h"
#include "monitor/guest/regions/signals.h"

enum treatment {
	SHOWN,	 /* as enter and leave lines */
	COUNTED, /* in count lines */
	HIDDEN,
};

struct probe_region {
	uint32_t name;
	bool watched;	/* it has been throttled, and may be shown again */
	bool announced; /* to the user, which waits for its first counted entry */
	enum treatment treatment;
	uintptr_t site;
	int64_t entries, ticks, beats; /* since its treatment was last reviewed */
	int64_t review_after;	       /* so many entries that were shown */
	uint64_t tally, stretch;       /* the ordinal of its latest count line, and the stretch that this lies in */
	struct buffer_names buffers;   /* for the text of a BUFFERS probe, which is no region but is found as one */
	struct probe_region *next;     /* in the list of all */
	const char *text;	       /* of its name */
};

enum frame_type { FRAME_ROUTINE, FRAME_CONSTRUCT, FRAME_USER };

struct probe_frame {
	struct probe_region *region;
	int64_t start;		     /* if it is counted and not `timed`, the latest beat before it */
	uint64_t lines;		     /* in the track, with its enter or its count line */
	uint64_t tally;		     /* the ordinal of that count line */
	struct buffer_names buffers; /* meant for a call whose arguments are being worked out */
	uint8_t type;
	bool shown, watched, timed; /* watched: counted, but to be shown if it lasts long */
	bool leaving;		    /* the program has left this region of its own from a routine inside it */
};

/* What a region is known by. */
enum region_source {
	BY_TEXT,     /* the address of a constant "NAME FILE:LINE" */
	BY_BUFFERS,  /* that of "SENT RECEIVED" */
	BY_FUNCTION, /* a function's */
	BY_NAME,     /* a name's bytes */
};

enum {
	CACHE_BITS = 10,
	NAME_BYTES_MAX = 1024,
	THROTTLE_ENTRIES = 100000,
	HANDLER_SLACK = 16, /* lines that are left free where the track cannot be flushed */
};

/* What probes of one sort cost: the ticks of each weighing, summed. */
struct weight {
	int64_t ticks, weighings;
	int64_t noted; /* the weighings at the latest note */
};

/* Nanoseconds in which the thread wanted its core, and in which it had it. */
struct core_time {
	int64_t wall, cpu;
	struct core_reading {
		int64_t wall, cpu, sleeps;
	} latest;
};

struct regions {
	struct live_track *track;
	bool busy; /* a probe is running */
	struct probe_frame *frames;
	int depth, capacity;
	/* Count lines of one stretch have no other lines between them, so that each can go on counting in place. */
	uint64_t stretch, stretch_end;
	struct probe_region hidden, unnamed, *all;
	struct map known;
	uint64_t unloads;  /* probe_unloads, when the addresses in there were learned */
	uintptr_t caller;  /* of the running probe, if it goes by name */
	const char *named; /* and that name, while it enters or leaves */
	bool throttles, has_heartbeat, has_complained;
	struct clock_reading birth;
	int64_t beats; /* that fell inside throttled entries */
	struct weight shown_weight, throttled_weight;
	struct core_time core_time;
	struct cached {
		uint64_t key;
		struct probe_region *region;
	} cache[1 << CACHE_BITS];
};

static inline struct cached *cache_slot(struct regions *regions, uint64_t key)
{
	return &regions->cache[hash_place(key, CACHE_BITS)];
}

/* Cuts the length to the name's. Fortran pads with blanks. Addresses of code and constants never have the top bit. */
static inline uint64_t name_key(const char *name, int *length)
{
	while (*length > 0 && name[*length - 1] == ' ')
		--*length;
	uint64_t key = 0;
	int at = 0;
	for (; at != *length && name[at] && at < NAME_BYTES_MAX; at++)
		key = hash_with(key, (unsigned char)name[at]);
	*length = at;
	return key | 1ULL << 63;
}

/* known.c. Without memory a region is `hidden`. A new one in a signal handler, or one too many, is `unnamed`. */
struct map regions_known_none(void);
struct probe_region *region_find(struct regions *, uint64_t key, enum region_source, const char *text, int length);

/* Tells the user, once a thread, that the program left a region that it was not in. */
void region_was_not_open(struct regions *, const struct probe_region *);

static inline struct probe_region *region_of(struct regions *regions, uint64_t key, enum region_source source,
					     const char *text, int length)
{
	const struct cached *cached = cache_slot(regions, key);
	bool stale = regions->unloads != __atomic_load_n(&probe_unloads, __ATOMIC_RELAXED);
	return UNLIKELY(cached->key != key || stale) ? region_find(regions, key, source, text, length) : cached->region;
}

/* thread.c: this thread's regions, if it can have any now. */
struct regions *regions_start(void);
bool regions_grow(struct regions *);

/* Flushes the track. False, and no line may be added, if that cannot be done here and the track is nearly full. */
bool regions_make_room(struct regions *);

/* The address, once its module is noted; 0 if that cannot be done here. */
uintptr_t site_known(struct regions *, uintptr_t address);

/* throttle.c: decides whether a region that has been entered often is counted from now on. */
void region_review(struct regions *, struct probe_region *);

/* Adds a count line, for the frame's entry so far. */
void region_start_tally(struct regions *, struct probe_frame *);

/* For a watched entry that has just been left, and has had a beat inside. */
void region_met_beat(struct regions *, const struct probe_frame *);

/* probes.c: leaves regions until `depth` are open. */
void regions_leave_to(struct regions *, int depth);

/* weight.c: measures what a probe costs now, and notes the mean from time to time. */
void regions_weigh(struct regions *);
void regions_weigh_throttled(struct regions *);

/* symbols.c: the caller frees the name. NULL without memory. */
char *function_name(uintptr_t address);
