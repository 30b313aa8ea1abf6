/* This folder says where a job stands at the end of its trace, and whether it can go on.
 *
 * Each thread's last state and stack. Only the end of each track is read. */
#pragma once

#include "filters/model/paths.h"

/* A thread that leaves no line or sample for so long is not known to compute. */
#define LATELY SECOND

enum stand_state {
	STAND_IN_CALL,
	STAND_POLLING,
	STAND_SLEEPING,
	STAND_COMPUTING,
	STAND_BLOCKED, /* in the kernel, outside any recorded call */
	STAND_UNSEEN,  /* it has left nothing lately */
	STAND_PAUSED,  /* its recording is */
	STAND_ENDED,
};

struct stand {
	const struct track *track;
	const struct node_stand *node;
	const struct word *name;
	enum stand_state state;
	struct event call;  /* the one that it is in, or polls or sleeps with; else its latest. It may have no name. */
	struct event start; /* the `send` or `coll` line of the call that it is in, or else a blank `call` */
	int64_t since;	    /* when the state began */
	int64_t heard;	    /* when it last communicated, or NONE */
	int64_t tail;	    /* from where on its lines have been read */
	const struct stack_frame *stack;  /* of the call or, outside one, as it was last seen. NULL if unknown. */
	const struct stack_frame *steady; /* the innermost of those frames that it has long been in, or NULL */
	bool after_call;		  /* `stack` is that of a call which has returned */
	bool polls_several;		  /* things, by turns */
	bool parked;			  /* blocked until another thread wakes it */

	/* See needs.h. */
	struct buffer needs;
	size_t needed;
};

enum fate {
	FATE_LIVES,   /* at the trace's end, or until the job was killed */
	FATE_STOPPED, /* by a signal or a debugger */
	FATE_FINISHED,
	FATE_DIED, /* while the others went on */
};

struct node_stand {
	const struct node *of;
	const struct word *host;
	enum fate fate;
	struct stand *threads; /* as many as it has tracks */
	int64_t heard;	       /* when a thread last communicated, or else the node's start */
	bool pvm;
	bool present;	/* it lived when the snapshot was made */
	bool multiple;	/* its threads may all call MPI at once */
	bool strangers; /* and some that have no track may be at work */
	bool torn;	/* its last lines may be missing */
};

struct stands {
	struct trace *trace;
	struct node_stand *nodes; /* as the trace's */
	struct stand *threads;	  /* as its tracks */
	bool running;		  /* the trace is a snapshot, in which some node lives */
};

/* -1 with a fault. Close it in any case. */
int stands_open(struct stands *, struct trace *);
void stands_close(struct stands *);

/* NULL if the trace lacks the node. */
struct node_stand *stands_node(const struct stands *, int32_t number);

#define STANDS_EACH(stands, stand) \
	for (struct stand *stand = (stands)->threads; stand < (stands)->threads + (stands)->trace->track_count; stand++)
#define THREADS_EACH(node, stand) \
	for (struct stand *stand = (node)->threads; stand < (node)->threads + (node)->of->track_count; stand++)

/* For how long it has been in its state. */
static inline int64_t stand_age(const struct stand *stand)
{
	return stand->node->of->end - stand->since;
}

/* For how long none of its threads has communicated. */
static inline int64_t node_silence(const struct node_stand *node)
{
	return node->of->end - node->heard;
}

/* Whether it is in a call of MPI or PVM that waits for other nodes, or polls for them. */
bool stand_waits(const struct stand *);

/* Whether it does nothing until another thread of its node lets it. */
bool stand_rests(const struct stand *);

/* Whether a call only looks for something, and may return without it. */
bool call_polls(const struct word *name);
