/* How far each part of a running job has been written, so that the next snapshot reads only what is new.
 *
 * A line is settled once its process can no longer change it. The settled lines and the samples among them are written
 * once, and move the marks on. The rest is written anew for each snapshot, from the marks, which it leaves alone.
 * If what lies before a mark turns out to have changed after all, the mark is stale, and all must be written afresh.
 */
#pragma once

#include "monitor/record/gather/lines.h"
#include "monitor/record/gather/samples.h"
#include "monitor/trace/event/nesting.h"

/* What writing a thread has come to. */
struct thread_state {
	int64_t latest;		/* the time of the thread's latest event */
	struct nesting regions; /* that are open */
	int64_t in_call_until;	/* in ticks: the end of the calls that have their own lines */
	size_t told_gap;	/* the place of the next of the run's gaps that is not over */
	int64_t untold;		/* from this time on, an event may need a `gap` line before it */
	bool has_begun;		/* the thread has an event */
};

struct track_mark {
	struct line_mark lines;
	struct sample_mark samples;
	struct thread_state state;
	int64_t settled; /* the time before which it has no more events; 0 until it is first written */
};

struct node_mark {
	int64_t horizon; /* in ticks: only what has ended by then may settle. Set it before each pass. */
	struct part_stacks stacks;
	struct map paths;     /* the numbers of those that are defined */
	struct buffer tracks; /* of struct track_mark */
	int64_t reach;
	bool has_begun, has_ended; /* the node's first lines are written, and its last */
	_Atomic bool is_stale;
};

struct node_mark *node_mark_new(void);
void node_mark_free(struct node_mark *);

/* Good until another thread's is asked for. */
struct track_mark *track_mark_of(struct node_mark *, int thread);

/* As lines_each, from the part's mark on. */
int lines_since_mark(struct run *, const struct part *, int thread, struct line_visitors);

/* Likewise only the settled ones, and moves the mark. `until` gets the ticks before which no more will come. */
int lines_settle(struct run *, const struct part *, int thread, struct line_visitors, int64_t *until);
