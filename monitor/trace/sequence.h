/* Messages, collectives and epochs find their partners by their order, so a trace that leaves some out must say how
 * many: that is a `skip` line. A sequence is the lines of one node that are counted together. */
#pragma once

#include "monitor/trace/event/attrs.h"

#define SEQUENCE_KINDS \
	(KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_COLL) | KIND_BIT(KIND_DEF) | \
	 KIND_BIT(KIND_SKIP))

/* The attribute that sets a sequence apart from its like, if any. */
enum variant { VARIANT_NONE, VARIANT_CUT, VARIANT_WILDCARD, VARIANT_PARTITIONED, VARIANT_PLAN, VARIANT_SIZE, VARIANTS };

/* It has no padding, and so can be a key. */
struct sequence {
	uint16_t kind, variant;
	int32_t peer;
	int64_t tag, number;	 /* the number is the variant's */
	const struct word *name; /* NULL for messages */
	const struct ident *comm, *window;
};

int64_t sequence_of_unusual(const struct event *, struct sequence *);

/* Whether the line has no attribute but `req=` or `in=`, which is usual, and quick to see. */
static inline bool event_is_plain(const struct event *event)
{
	const struct word *attrs = event->attrs;
	return !attrs || (attrs->length == 5 ? memcmp(attrs->text, "req=\001", 5) == 0
					     : attrs->length == 4 && memcmp(attrs->text, "in=\001", 4) == 0);
}

/* Its `req=`, or NO_REQUEST. */
#define NO_REQUEST INT64_MIN
static inline int64_t event_request(const struct event *event)
{
	if (!event_is_plain(event))
		return attrs_number(event, ATTR_REQ, NO_REQUEST);
	return event->attrs && event->attrs->text[0] == 'r' ? event->values[0] : NO_REQUEST;
}

static inline struct sequence sequence_plain(const struct event *event, enum kind kind)
{
	if (kind == KIND_SEND || kind == KIND_RECV)
		return (struct sequence){kind, .peer = event->peer, .tag = event->tag, .comm = event->comm};
	return (struct sequence){kind, .peer = kind == KIND_DEF ? event->peer : NONE, .tag = NO_TAG,
				 .name = event->name, .comm = event->comm};
}

/* How many places the line takes in a sequence, which it fills in: 1, the count of a `skip` line, or 0. */
static inline int64_t sequence_of(const struct event *event, struct sequence *sequence)
{
	if (!(SEQUENCE_KINDS & KIND_BIT(event->kind)))
		return 0;
	if (event->kind == KIND_SKIP || event->kind == KIND_DEF || !event_is_plain(event))
		return sequence_of_unusual(event, sequence);
	*sequence = sequence_plain(event, event->kind);
	return 1;
}

/* The line that stands for `count` of them. */
struct event skip_line(const struct sequence *, int32_t node, int64_t time, int64_t count);
