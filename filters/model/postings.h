/* What each receive that a node posts will get. Only its completion says, so this reads ahead. */
#pragma once

#include "filters/model/ahead.h"
#include "filters/model/calls.h"
#include "filters/model/channel.h"
#include "monitor/trace/trace.h"

/* A line's part in a node's receives. */
struct posting_step {
	int64_t key[2];	   /* the request, or the thread of a blocking receive */
	bool ends, begins; /* if both, in this order */
};

enum { BY_REQUEST, BY_THREAD };

static inline struct posting_step posting_step(const struct node *node, const struct event *event)
{
	/* If one thread receives, nothing can be posted between a blocking receive's entry and its exit. */
	bool threaded = node->receivers > 1;
	if (event->kind == KIND_CALL && threaded) {
		struct call_type type = call_type(event->name);
		bool receives = (type.class == CALL_RECV || type.class == CALL_SENDRECV) && !type.nonblocking;
		return (struct posting_step){{BY_THREAD, event->thread}, true, receives};
	}
	if (event->kind != KIND_POST && event->kind != KIND_RECV && event->kind != KIND_DONE)
		return (struct posting_step){0};
	int64_t request = event_request(event);
	if (request != NO_REQUEST)
		return (struct posting_step){{BY_REQUEST, request}, true, event->kind == KIND_POST};
	return (struct posting_step){{BY_THREAD, event->thread}, threaded && event->kind == KIND_RECV, false};
}

enum posting_fate {
	POSTING_VOID,	  /* it takes no message, as when it is cancelled */
	POSTING_RECEIVED, /* it has a `recv` line */
	POSTING_FREED,	  /* it takes a message from its channel, but the program never completes it */
	POSTING_SKIPPED,  /* it ends in a pause, or outside a window */
};

struct posting {
	enum posting_fate fate;
	bool wild;     /* the channel still has its wildcards: see wildcards.h */
	int64_t count; /* of receives: more than one only for a `skip` line */
	struct channel channel;
};

/* What a `post` line gets if it is never seen to end: it has still taken its message, ahead of later receives. */
struct posting posting_asked(const struct event *post);

/* What it gets, given the line that ends it. For a `recv` or `skip` line, `asked` does not matter. */
struct posting posting_ended(struct posting asked, const struct event *end);

/* The same for a line that takes so many places in a sequence. Of one that sends, only the channel has a meaning. */
static inline struct posting posting_of_sequence(const struct sequence *sequence, const struct event *line,
						 int64_t count)
{
	return (struct posting){line->kind == KIND_RECV ? POSTING_RECEIVED : POSTING_SKIPPED,
				sequence->variant == VARIANT_WILDCARD, count,
				channel_of_sequence(sequence, line->node)};
}

struct node_of_trace {
	struct trace *trace;
	const struct node *node;
};

/* Its context is a node_of_trace, and it gives a struct posting for each line that `begins`. */
extern const struct ahead_source postings_source;
