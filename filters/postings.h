/* What each receive that a node posts will get. Only its completion says, so this reads ahead. */
#pragma once

#include "filters/ahead.h"
#include "monitor/trace/trace.h"

/* A line's part in a node's receives. */
struct posting_step {
	int64_t key[2];	   /* the request, or the thread of a blocking receive */
	bool ends, begins; /* if both, in this order */
};

struct posting_step posting_step(const struct node *, const struct event *);

enum posting_fate {
	POSTING_VOID,	  /* cancelled, or a wildcard that is never seen again */
	POSTING_RECEIVED, /* a `recv` line will come */
	POSTING_FREED,	  /* it takes a message from its channel, but no line will tell */
};

struct posting {
	enum posting_fate fate;
	int32_t peer;
	int64_t tag;
	const struct ident *comm;
};

struct node_of_trace {
	struct trace *trace;
	const struct node *node;
};

/* Its context is a node_of_trace, and it gives a struct posting for each line that `begins`. */
extern const struct ahead_source postings_source;
