/* This folder is the contract between the guest and `aimsfs record`.
 *
 * A part: what one process leaves in the run's folder, for `aimsfs record` to gather into a trace.
 * Parts last only as long as a run, and only the version that wrote them reads them.
 *
 *	ID.notes	text, a line a fact; record/notes.c lists them. Locked for as long as the process lives.
 *	ID.T.live	thread T's latest lines: a `struct live`, which the process has mapped
 *	ID.T.chunks	its earlier lines, as chunks that batch.h packs. segment.h has the files that may follow.
 *	ID.S.recent	stream S's latest records of paths and samples: a `struct recent` of stream.h, likewise mapped
 *	ID.S.stream	its earlier records
 *	ID.amends	`struct amend`s: lines that changed after they had left the live file
 *	ID.spare	empty, but with blocks in hand, for the totals on a full disk
 *
 * Past its limit, a process writes its streams and amends anew, and renames them into place.
 *
 * Times are ticks of clock.h. Texts, communicators and windows are labels: numbers that the notes explain.
 */
#pragma once

#include <stddef.h>

#include "monitor/trace/event/attributes.h"
#include "monitor/trace/event/event.h"

#define LIBRARY_NAME "libaims.so"
#define RUN_NOTES "run"	   /* written by `record` itself, so it marks the folder of a `record` */
#define LOCAL_LINK "local" /* leads from the folder beside the output to that one */
#define DROP_LINK "drop"   /* leads to the folder beside the output, for parts that cannot travel */

enum {
	PART_VERSION = 13, /* changes with anything here, in batch.c or in the notes */
	LIVE_LINES = 8192,
	LINE_OPEN = -1, /* the duration of a call that has not returned */
	LINE_NO_TAG = INT32_MIN,
	LINE_MAY_OUTLIVE = INT32_MIN + 1, /* the tag of an open call that a process may well end in, such as a sleep */
	PEER_FOREIGN = 1 << 30, /* added to a rank in the line's communicator, for a process of another MPI world */
};

/* A label under 65536 is a key too, with a number as its value. */
#define KEY_CONSTANT(name, key, type) KEY_##name,
enum key { KEY_NONE, ATTRIBUTES(KEY_CONSTANT) FIRST_LABEL };

/* The name of the `skip` lines that count messages. */
enum { LABEL_MESSAGES = KEY_SEND };

struct pairs {
	uint16_t keys[EVENT_VALUES];
	int64_t values[EVENT_VALUES];
};

/* With this bit a site is no address, but the label of "PATH:LINE". */
#define SITE_IS_LABEL ((uintptr_t)1 << 63)
/* With this one it is the number of a call path, whose last frame is the site. */
#define SITE_IS_PATH ((uintptr_t)1 << 62)

/* An event line. One with no name has been taken back. */
struct line {
	int64_t time, dur;
	int64_t bytes;
	int32_t peer, tag; /* the peer is a rank in the process's own world or, without one, a task's address */
	uintptr_t site;	   /* a return address */
	uint32_t name, comm;
	uint64_t kind;
	struct pairs pairs;
};

/* Two stretches of a line, without padding: from `bytes` to `tag`, and from `site` to the keys. */
#define LINE_NUMBERS(of) ((char *)(of) + offsetof(struct line, bytes))
#define LINE_LABELS(of) ((char *)(of) + offsetof(struct line, site))
enum {
	LINE_NUMBER_BYTES = offsetof(struct line, site) - offsetof(struct line, bytes),
	LINE_LABEL_BYTES = offsetof(struct line, pairs.values) - offsetof(struct line, site),
};

struct clock_reading {
	int64_t ticks, nanoseconds, wall;
};

struct live {
	uint64_t ordinal; /* lines before these. Those that the chunks lack were left out. */
	uint64_t count;
	struct clock_reading latest;
	struct line blocked; /* while this has a name, it tells where the thread is blocked outside any call */
	_Alignas(64) struct line lines[LIVE_LINES];
};

struct amend {
	uint64_t thread, ordinal;
	enum {
		AMEND_INSERT, /* `line` comes before that one; of several, the one of least `depth` first */
		AMEND_REPLACE,
		AMEND_UNCOUNT, /* see line_uncount */
	} how;
	int32_t depth;
	struct line line;
};

/* Takes one entry off the count line of a throttled region. */
static inline void line_uncount(struct line *line)
{
	if (!--line->pairs.values[0])
		line->name = 0;
}

/* Pairs past EVENT_VALUES are not kept: a caller with more makes a second line. */
static inline void pairs_add(struct pairs *pairs, unsigned key, int64_t value)
{
	for (int i = 0; i < EVENT_VALUES; i++)
		if (!pairs->keys[i]) {
			pairs->keys[i] = (uint16_t)key;
			pairs->values[i] = value;
			return;
		}
}

/* Its request, or 0. */
static inline int64_t line_request(const struct line *line)
{
	return line->pairs.keys[0] == KEY_REQ ? line->pairs.values[0] : 0;
}

/* Whether the pair says which channel or series a line is of. */
static inline bool key_names_sequence(unsigned key)
{
	return key == KEY_PARTITIONED || key == KEY_WILDCARD || key == KEY_PLAN || key == KEY_OP || key == KEY_SIZE ||
	       key == KEY_WIN;
}

static inline void pairs_add_sequence(struct pairs *to, const struct pairs *from)
{
	for (int i = 0; i < EVENT_VALUES && from->keys[i]; i++)
		if (key_names_sequence(from->keys[i]))
			pairs_add(to, from->keys[i], from->values[i]);
}

/* For a request whose start has a line, and whose end is left out. That of a receive says which channel it took from.
 */
static inline struct line line_of_unseen_end(const struct line *end)
{
	struct line done = *end;
	done.kind = KIND_DONE;
	done.bytes = NONE;
	if (end->kind == KIND_DONE && end->pairs.keys[1])
		return done;
	done.pairs = (struct pairs){{KEY_REQ, KEY_SKIPPED}, {line_request(end), 1}};
	pairs_add_sequence(&done.pairs, &end->pairs);
	return done;
}

/* How a communicator or window came to be, which lets the gatherer find it on the other members. */
enum origin {
	ORIGIN_WORLD,
	ORIGIN_GROUP,	/* its key is the same on all members, which are of one world or of none */
	ORIGIN_CHILD,	/* its key tells it from the parent's other children */
	ORIGIN_WINDOW,	/* likewise */
	ORIGIN_HALF,	/* likewise, but a `link` note must lead to its other group */
	ORIGIN_NETWORK, /* its key is the same in all the tasks of one `network` */
	ORIGINS
};

/* Halves with one key are paired in order of time, each with one in the opposite role. */
enum role { ROLE_CALLED = -1, ROLE_EITHER, ROLE_CALLER, ROLE_SPAWNED = -2, ROLE_SPAWNER = 2 };
