/* What a diagnosis measures beside the replay, in one pass over the events. */
#pragma once

#include "filters/model/loops.h"
#include "filters/replay/graph/costs.h"
#include "monitor/trace/trace.h"

enum {
	PIECE_NANOSECONDS = 1000000, /* computing that is longer dwarfs a small message on any network */
	LENGTH_CLASSES = 20,
};

struct node_survey {
	const struct word *host;
	int64_t cores;		       /* of its host, or 0 */
	int64_t user, system, ready;   /* its first thread's time on a core, and in the queue for one; or 0 */
	int64_t off_cpu;	       /* that thread's outside calls, by its samples */
	int64_t pace, best_pace;       /* of the monitor's fixed loop; or 0 */
	int64_t other_threads;	       /* their time on a core */
	int64_t workers;	       /* its threads whose samples come to a tenth of the busiest one's */
	int64_t team_size, team_cores; /* its largest team, and the cores that its teams may use; or 0 */
	struct crowding {	       /* of the other threads that the program starts */
		int64_t cores;	       /* that they and the first may use, or 0 */
		double lost; /* the time that all wait for each other to get one, at least, for each unit of the node's
				life */
		int64_t off_cpu;   /* of all, by their samples */
		int64_t displaced; /* and in calls in which they lost the core, though they had work */
	} crowding;
	int64_t parked;		       /* the time of its working threads on conditions and semaphores */
	int64_t regions;	       /* parallel ones */
	int64_t begun;		       /* the end of its initialization */
	int64_t finalizing;	       /* the start of its finalization, or 0 */
	int64_t spent[USES];	       /* from the replay */
	int64_t sends;		       /* of messages */
	int64_t first_recv, last_send; /* or NONE */
	int32_t feeder;		       /* the partner that it heard from before it sent to any, or NONE */
	int64_t partners;
	int64_t leaves;		       /* nodes whose one partner it is */
	bool stopped;		       /* it did not finish */
	bool exited;		       /* yet it ended by itself: without finalizing, or after its recording */
	const struct event *dismissed; /* or another node ended it, with this call */
	bool partial;		       /* the trace has only a part of its life */
	bool finalized;		       /* it returned from finalization */
	struct event last_call;	       /* the one that never returned, else the latest. Its name may be NULL. */
	bool in_call;		       /* that call never returned */
};

/* The instances of some code, on all nodes. A region's key has no site. */
struct code_survey {
	struct code key;
	int64_t count, brief;	 /* calls, or stretches of computing and the brief ones among them */
	bool may_have_gaps;	 /* see GAP_SHARE. The sums of all nodes leave those out, but for `count`. */
	double sum, squares;	 /* of their lengths */
	double scatter;		 /* the squared distances from each node's own mean */
	int64_t sends, receives; /* of a call: its messages, with one-sided transfers as sends */
	int64_t dozed;		 /* of a poll: the sleeps between two at its site */
	int64_t bytes;		 /* of those, and of its collectives and files */
	/* At k: the most stretches that one node has of BRIEF_NANOSECONDS << k or longer. */
	int64_t at_least[LENGTH_CLASSES];
	const struct stack_frame *path; /* of a call: the first that led to it */
	struct nap {
		struct code call;
		int64_t time, length;
	} nap; /* of computing: its longest sleep */
};

/* The samples that found a routine in the kernel, after page faults. */
struct faulting_routine {
	const struct word *key;
	const struct stack_frame *path; /* ends in it */
	int64_t time, faults;
};

/* The most stretches of the code that one node has, of about this length or longer. Brief ones never count. */
int64_t stretches_of_length(const struct code_survey *, double nanoseconds);

/* Who talks to whom. A peer that has under a twentieth of the messages of a node's main one is no partner,
 * unless the node is the centre of a star. */
struct topology {
	int64_t talkers;	 /* nodes with a partner */
	int64_t links;		 /* partners, summed over nodes */
	int64_t two_way;	 /* links with messages in both directions */
	int64_t followers;	 /* nodes with a feeder */
	int64_t forks;		 /* nodes with two or more partners beside their feeder */
	int64_t leaves;		 /* nodes with one partner */
	int64_t degree;		 /* the most partners of one node */
	int32_t hub;		 /* the first node with that many, or NONE */
	int64_t messages, turns; /* message ends after a link's first, and those that reverse its direction */
};

struct survey {
	struct node_survey *nodes; /* as trace->nodes */
	struct buffer endings;	   /* of struct event: the calls that end other PVM tasks */
	struct map codes;	   /* of struct code_survey */
	struct map steady;	   /* of struct steady_share, in a trace with samples */
	struct map lines;	   /* see hot_lines.h */
	struct map faulting;	   /* of struct faulting_routine */
	size_t node_count;
	struct topology graph;
	int64_t spent[USES], collectives;
	int64_t slept;	 /* the part of the computing that is sleep */
	int64_t sampled; /* the time that samples outside calls stand for */
	int64_t longest_wait;
	int64_t late_sends; /* waits for a message to be sent */
	int64_t pieces;	    /* of computing between two calls that last PIECE_NANOSECONDS or more */
	double monitoring;  /* the probes' cost, and the pauses after the one at the start */
	bool throttled;	    /* some regions were so short and frequent that they were only counted */
	bool pvm;
	int64_t created, started; /* threads: by their starters, and by their own lines */
	int64_t threads_queued;	  /* the time of the former, for a core */
	bool threaded;		  /* threads' waits for each other are recorded */
	bool totals;		  /* lines stand for many sends or collectives each, so they cannot be paired */
	bool cut;		  /* the trace is a window, or some of the nodes */
};

/* Remembered on the trace. NULL with a fault. */
const struct survey *survey_of(struct trace *);

/* Does the part that needs no replay. -1 with a fault. */
int survey_begin(struct trace *);

/* A node's place in trace->nodes, or NONE. */
int64_t node_index(const struct trace *, int64_t number);

/* Of a `spent` array: all waits, and all but setting up and pauses. */
int64_t spent_waiting(const int64_t *spent);
int64_t spent_running(const int64_t *spent);

/* The time that a node's threads have waited for each other to get a core, at least. */
double crowded_time(const struct node_survey *, const struct node *);
