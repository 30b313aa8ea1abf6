/* What is unsettled at a moment: the messages of which one end has come, the receives that are open, and how many
 * collectives and epochs each node has begun. It is counted, so the clocks need not agree. */
#pragma once

#include "filters/model/postings.h"
#include "filters/model/window.h"
#include "monitor/base/paged_map.h"

struct open_post {
	struct request_of_node {
		int64_t node, request;
	} key;
	int64_t order;
	struct event line;
};

struct round_count {
	struct round_key {
		const struct ident *object; /* the window or communicator, which a paged map wants first */
		struct sequence sequence;
		int64_t node;
	} key;
	int64_t count;
};

/* Read-only for callers. */
struct backlog {
	struct trace *trace;
	struct map flying;	 /* of struct channel_count: sent less received */
	struct map wildcards;	 /* likewise: the receives that did not say what they got */
	struct paged_map rounds; /* of struct round_count */
	struct map posts;	 /* of struct open_post */

	struct map awaited, early_ends;
	int64_t postings;
};

/* An empty one. */
struct backlog backlog_open(struct trace *);
void backlog_close(struct backlog *);

/* Takes all lines before the window, by way of the trace's checkpoints. -1 with a fault. */
int backlog_count(struct backlog *, struct window);

/* Takes a later line, for `posts` alone. Gives what the receive got that the line ends, if any, and its `order`. */
struct posting backlog_follow(struct backlog *, const struct event *, int64_t *order);

/* Takes back a line of `rounds`. */
void backlog_uncount(struct backlog *, const struct event *);

/* Puts `posts` in order of node, then of posting. */
void backlog_sort(struct backlog *);

/* False if no receive that was posted later, and could have had the same message, has ended. */
bool backlog_may_be_overtaken(const struct backlog *, const struct open_post *);
