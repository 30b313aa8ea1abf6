/* Pairs sends with receives while a trace is scanned: the k-th send of a channel with the k-th receive posted on it.
 * Memory grows with the messages in flight.
 *
 * For whole messages, use messages_each. To meet each end at its own place among other events:
 *
 *	struct matcher *matcher = matcher_open(trace, sizeof(struct mine), true);
 *	for each event of a scan
 *		struct message *message = matcher_take(matcher, event);
 *	matcher_close(matcher);
 */
#pragma once

#include "filters/model/postings.h"

/* The lines that a matcher must be given. It ignores others. */
#define MATCH_KINDS (KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SEND) | RECEIVE_KINDS)

/* Why a message has only one end. */
enum lack {
	LACK_ABSENT,	 /* the trace has no other */
	LACK_CUT,	 /* the line has cut=1: see views/cut.h */
	LACK_UNRECORDED, /* the other is one that a `skip` line stands for, or a receive that ended unseen */
	LACK_UNKNOWN,	 /* the trace does not decide which is the other: see wildcards.h */
};

struct message_end {
	int64_t time; /* of the `send` or `recv` line; NONE until that has been taken */
	int64_t bytes;
	int32_t thread;
	const struct word *name, *site;
};

struct message {
	uint64_t number; /* from 1, in the order in which messages were first met */
	uint64_t ticket; /* never 0: see matcher_park */
	int32_t from, to;
	int64_t tag;
	const struct ident *comm;
	int64_t partitioned;
	struct message_end send, recv;
	/* Of the `post` line; NONE until then, and for a blocking receive, which is posted at its call's entry. */
	int64_t posted;
	bool unmatched; /* the other end will never come */
	enum lack lack;
	void *extra; /* the caller's bytes, zeroed at first, which both ends see */
};

struct matcher;

/* With `foresee`, `unmatched` is right from a message's first line on, at the cost of one more pass, which the trace
 * remembers. Without, it is set only where the other node has no such lines. NULL with a fault. */
struct matcher *matcher_open(struct trace *, size_t extra_bytes, bool foresee);

/* Takes the next line of a node. Each node's lines must come from its start, in the order of a merged scan, but nodes
 * may take turns in any way: so a receive may come before its send.
 *
 * Gives the message of a `send`, of a `recv`, and of a `post` whose `recv` will come; else NULL. A message stays at
 * its address until the call after the one that took its last line, or while it is held. */
struct message *matcher_take(struct matcher *, const struct event *);

/* False for a line of MATCH_KINDS that a caller may just as well keep from it. */
static inline bool matcher_heeds(const struct node *node, const struct event *event)
{
	return event->kind == KIND_CALL ? posting_step(node, event).begins : event->kind != KIND_DONE;
}

/* Keeps a message beyond that, as for a send whose request is still open. Holds count up. */
void message_hold(struct message *);
void message_release(struct matcher *, struct message *);

/* The sends and receives so far that have LACK_UNRECORDED. For a matcher that does not foresee. */
int64_t matcher_unrecorded(const struct matcher *);

/* From now on, if very many messages are in flight, matcher_take moves them to a paged array. So an address is good
 * only until then, and the caller keeps a message's ticket in its place. So many `matchers` share the nodes. */
void matcher_park(struct matcher *, size_t matchers);
struct message *matcher_fetch(struct matcher *, uint64_t ticket);

/* Gives back the memory for reading a node, whose next line will not come soon. */
void matcher_rest(struct matcher *, const struct node *);

/* Frees all messages, held or not. -1 with a fault if the matcher was interrupted. */
int matcher_close(struct matcher *);

/* Visits every message in the order of sending, with both ends unless it is `unmatched`. Receives without a send
 * may come last. Stops with -1 if `visit` returns -1. */
int messages_each(struct trace *, int (*visit)(const struct message *, void *), void *context);
