/* Streams a trace's events. A scan holds one chunk of each thread that it is merging, and belongs to one thread.
 *
 *	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND)});
 *	for (const struct event *event; (event = scan_next(scan));)
 *		...
 *	return scan_close(scan);
 */
#pragma once

#include "monitor/trace/trace.h"

/* Zeroed: every event, by time, then node, then thread, then the order recorded. */
struct selection {
	const struct node *node;   /* only this one */
	uint32_t kinds;		   /* only these KIND_BITs; chunks without them are not read */
	int64_t from, until;	   /* only from <= time < until. An `until` of 0 is open. */
	bool by_thread;		   /* one thread after another, not merged: quicker, and holds one chunk in all */
	bool quiet;		   /* tells no progress, being a part of other work */
	const struct track *track; /* only this one */
	/* Only lines whose kind, name, communicator, site, path and keys of attributes it accepts. It is asked once a
	 * chunk for each such form, and a chunk without any costs next to nothing. */
	bool (*wants)(const struct event *form);
	/* The caller needs the lines' order, but not their times and durations, which may then be wrong. It is quicker
	 * where only one thread has such lines. Not with `from` or `until`. */
	bool timeless;
};

/* A place between two events of a merged scan. */
struct position {
	int64_t time;
	uint64_t track, ordinal;
};

struct scan;

struct scan *scan_open(struct trace *, struct selection);

/* A merged scan that goes on from where scan_tell stood in one with the same selection. */
struct scan *scan_resume(struct trace *, struct selection, struct position);

/* Likewise, of only one of so many shares of the chunks. The shares are about even at all times. */
struct scan *scan_share(struct trace *, struct selection, struct position, size_t share, size_t shares);

/* The next event, good until the next call. NULL at the end, or if interrupted. */
const struct event *scan_next(struct scan *);

/* The place just after the event that scan_next last gave. */
struct position scan_tell(const struct scan *);

/* Gives its memory back until the next scan_next, which must then read its chunks again. scan_tell is void till then.
 */
void scan_rest(struct scan *);

/* The chunk of the event that scan_next has just given. */
const struct chunk *scan_chunk(const struct scan *);

/* Whether it has ended early, on an interrupt. */
bool scan_stopped(const struct scan *);

/* The text_bytes of the damaged chunks, begun within the selection, that it has passed since the last call. */
uint64_t scan_lost_text(struct scan *);

/* -1 with a fault if the scan was interrupted. */
int scan_close(struct scan *);

/* What a scan from `time` has missed and still needs: the node's earlier `def` lines, and its regions, calls and
 * flushes that are open then. Each thread's come in their order. It reads only the chunks that hold them.
 * Stops with -1 if `visit` returns -1. */
int scan_context(struct trace *, const struct node *, int64_t time, int (*visit)(const struct event *, void *),
		 void *context);
