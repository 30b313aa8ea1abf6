/* This folder says what an event is, in memory and as a line of text.
 *
 * The event model: one struct for one event line. aims-events(5) says what each kind and attribute means. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "monitor/base/decimal.h"
#include "monitor/trace/event/ident.h"

/* These numbers are in trace files: add at the end only, and as aims(5) allows. */
enum kind {
	KIND_CALL,
	KIND_SEND,
	KIND_POST,
	KIND_RECV,
	KIND_DONE,
	KIND_COLL,
	KIND_PUT,
	KIND_GET,
	KIND_ACC,
	KIND_IO,
	KIND_ENTER,
	KIND_LEAVE,
	KIND_FLUSH,
	KIND_DEF,
	KIND_SPAWN,
	KIND_MARK,
	KIND_COUNT,
	KIND_SAMPLE,
	KIND_SKIP,
	KIND_GAP,
	KINDS
};
enum { KINDS_MAX = 32 };
#define KIND_BIT(kind) (1u << (kind))
#define RECEIVE_KINDS (KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_SKIP))
#define TALK_KINDS (RECEIVE_KINDS | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL))

extern const char kind_names[KINDS][8];

#define NONE (-1)	     /* no peer, no size */
#define NO_TAG INT64_MIN     /* tags may be negative */
#define TIME_MAX (1LL << 62) /* no event reaches it: 146 years */
enum {
	NODES_MAX = 1 << 24,
	THREADS_MAX = 1 << 20, /* on one node */
	EVENT_VALUES = 4,
	VALUE_MARK = '\001',
};

enum { LABEL_NAME, LABEL_COMM, LABEL_SITE, LABEL_ATTRS, EVENT_LABELS };

/* An event owns nothing: copy it freely. */
struct event {
	int64_t time, dur; /* nanoseconds, never negative */
	int32_t node, thread;
	int32_t peer;
	uint16_t kind;
	uint16_t value_count; /* the marks in `attrs` */
	int64_t tag, bytes;
	int64_t path; /* the number of a call path, or 0. Its line has it as the last attribute. */
	union {
		struct {
			const struct word *name;
			const struct ident *comm;
			const struct word *site;
			/* The attrs field of the line, already escaped, as a pattern (pattern.h): so req=1 and req=2
			 * share a word, and so do value=0.125 and value=0.375. Read it through attrs.h, as it may
			 * overflow. */
			const struct word *attrs;
		};
		uintptr_t labels[EVENT_LABELS]; /* the same four */
	};
	int64_t values[EVENT_VALUES];
};

/* An event with nothing in its optional fields. */
static inline struct event event_blank(enum kind kind, int32_t node, int64_t time)
{
	return (struct event){.kind = kind, .node = node, .time = time, .peer = NONE, .tag = NO_TAG, .bytes = NONE};
}

/* The last moment that the event covers. A leave's duration lies before it. */
static inline int64_t event_end(const struct event *event)
{
	return event->kind == KIND_LEAVE ? event->time : event->time + event->dur;
}
