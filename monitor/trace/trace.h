/* This folder reads and writes whole traces.
 *
 * An open trace: what its index says. Events are read with scan.h. Any number of threads may read one trace.
 *
 * Damage is no failure: readers go on without the chunks that it touches, and trace_damage lists what they have met.
 */
#pragma once

#include <pthread.h>

#include "monitor/base/cache.h"
#include "monitor/trace/event/event.h"
#include "monitor/trace/format/chunk.h"

enum { ATTACHMENT_MAX = 15 << 20, TRACE_MARKS_BYTES = FILE_HEADER_BYTES + 8 };
#define FACTS_NAME "facts"

/* The chunks of one thread, in time order. */
struct track {
	int32_t node, thread;
	const struct chunk *chunks;
	size_t chunk_count;
	int64_t end;	    /* its latest event_end */
	uint64_t unsettled; /* see `lineage` */
	uint32_t kinds;	    /* KIND_BIT of each kind that it has */
};

struct node {
	int32_t number;
	const struct track *tracks;
	size_t track_count;
	int64_t start, end; /* its first event's time, and its latest event_end */
	uint64_t events;
	uint32_t kinds;	    /* KIND_BIT of each kind that it has */
	uint32_t receivers; /* its tracks that have any of RECEIVE_KINDS */
};

struct fact {
	const struct word *key, *value;
};

struct attachment {
	const struct word *name;
	struct chunk chunk;
};

/* Read-only for callers. */
struct trace {
	char *name;
	uint64_t identity; /* a hash of the content */
	/* Not 0 for a snapshot of a writer that goes on. Its later ones have the same number, and each track begins
	 * there as it does here, but for the last `unsettled` rows. Such a trace shares its file with them. */
	uint64_t lineage;
	uint64_t file_bytes, events;
	int64_t start, end; /* both 0 without events */
	uint32_t kinds;	    /* KIND_BIT of each kind inside */
	struct node *nodes; /* those with events, by number. Numbers may have gaps. */
	size_t node_count;
	struct track *tracks; /* by node, then thread */
	size_t track_count;
	struct buffer facts;	   /* of struct fact */
	struct buffer attachments; /* of struct attachment */

	int fd;
	uint64_t own_from; /* of a snapshot: from here to `file_bytes`, the file is of no use to any other */
	struct buffer chunks;
	struct buffer totals;	   /* of struct chunk; none unless the trace was whole when it was opened */
	struct buffer checkpoints; /* likewise */
	pthread_mutex_t damage_lock;
	struct buffer damage;
	struct cache memos; /* what readers have worked out: see filters/model/memo.h */
};

/* NULL with a fault if the file is no trace, or nothing of it can be read. trace_open_fd takes over `fd`. */
struct trace *trace_open(const char *path);
struct trace *trace_open_fd(int fd, const char *name);
void trace_close(struct trace *);

/* The fault for a trace that open(2) has just refused. */
int trace_open_fault(const char *path);

/* Whether the file, or its first TRACE_MARKS_BYTES, start as a trace does. */
bool trace_recognize(int fd);
bool trace_marked(const char *start, size_t length);

const struct node *trace_search_node(const struct trace *, int32_t number);

/* NULL if the node has no events. Its place in `trace->nodes` makes a dense index. */
static inline const struct node *trace_node(const struct trace *trace, int32_t number)
{
	bool in_place = (size_t)number < trace->node_count && trace->nodes[number].number == number;
	return LIKELY(in_place) ? &trace->nodes[number] : trace_search_node(trace, number);
}

/* With more tracks than this, a reader's memory counts for more than its time. */
enum { WIDE_TRACKS = 1 << 13 };

/* A fact's text, or NULL. */
const char *trace_fact(const struct trace *, const char *key);

/* Replaces `bytes` with an attachment. -1 with a fault if it is missing or damaged. */
int trace_attachment(struct trace *, const char *name, struct buffer *bytes);

/* The n-th piece of damage met so far, as a line without the trace's name, or NULL after the last. */
const char *trace_damage(struct trace *, size_t n);

/* -1 with a fault of one line, for all the damage that readers of the trace have met. 0 if there is none. */
int damage_fault(struct trace *);

/* Reads every chunk, so that trace_damage is complete. -1 if interrupted. */
int trace_verify(struct trace *);

/* For the readers in this folder. */
struct trace *trace_open_scratch(int fd, const char *name); /* as trace_open_fd, for one that was just written */
struct trace *trace_open_listed(int fd, const char *name, const struct buffer *entries); /* those of an index */
void trace_report_events(struct trace *, const struct chunk *, const char *state);
void trace_report(struct trace *, const struct word *line);
void trace_report_chunk(struct trace *, const struct chunk *);
