/* The one thing to know of where a job stands. */
#pragma once

#include "filters/now/deadlock.h"
#include "filters/text/sink.h"

/* The first that applies. */
enum verdict_kind {
	VERDICT_CYCLE,	  /* nodes wait for each other */
	VERDICT_MISMATCH, /* likewise, in collectives on one communicator */
	VERDICT_DESERTED, /* they wait for a node that has left */
	VERDICT_STOPPED,
	VERDICT_HOLDUP,	    /* they wait for nodes that have long been silent, and do not wait themselves */
	VERDICT_HIDDEN,	    /* they wait for nodes that the trace lacks */
	VERDICT_STANDSTILL, /* all wait, and the trace does not show for what */
	VERDICT_SILENT,	    /* none waits, or has communicated lately */
	VERDICT_MOVING,
	VERDICT_ENDED,
};

/* A thread, and a node that it waits for. That is NULL if it is not known. */
struct wait_link {
	const struct stand *stand;
	const struct need *need;
	const struct node_stand *node;
};

struct job_verdict {
	struct stands stands;
	struct job_ledger ledger;
	enum verdict_kind kind;
	enum doubt doubt;	  /* of a deadlock */
	bool *culprits, *victims; /* by a node's place in the trace; the victims are the others that have long waited */
	const struct node_stand *culprit; /* the one to name, or NULL */
	struct buffer links;		  /* the cycle, or else a victim's link, if there is one */
	int64_t age;			  /* for how long it has been so */
};

static inline bool verdict_is_deadlock(const struct job_verdict *verdict)
{
	return verdict->kind <= VERDICT_DESERTED;
}

/* Remembered on the trace. NULL with a fault. */
const struct job_verdict *verdict_of(struct trace *);

/* The thread that tells most of a node that does not wait for others. */
const struct stand *node_spokesman(const struct node_stand *);

/* sentences.c. A proven deadlock, and nothing else, starts with "Deadlock:". */
void verdict_tell(const struct job_verdict *, struct sink *);

/* `now` */
file_function now_file;
