/* A checkpoint lets a reader count a thread's sequences up to a moment without reading all that came before.
 *
 * It is a chunk of rows like any other, and tells the thread's past in short: a `skip` line for each sequence, and
 * those lines of receives that a count cannot replace, such as the posts that are still open. Each tells the past since
 * the latest closing one. The writer closes when it has too much to remember, as with a new tag for each message. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/sequence.h"
#include "monitor/trace/trace.h"

/* What a writer remembers of a thread. */
struct checkpoint {
	struct map counts, posts;
	struct buffer kept;
	uint64_t rows, written, closed; /* the thread's rows: so far, at the latest checkpoint, at the latest closing */
	int64_t latest_send;		/* its request */
	bool given_up;
	uint8_t hints[64]; /* where in `counts` a sequence was found last, which saves most look-ups */
};

struct checkpoint checkpoint_new(void);
void checkpoint_add(struct checkpoint *, const struct event *);
struct checkpoint checkpoint_copy(const struct checkpoint *);
void checkpoint_free(struct checkpoint *);

/* For when the thread's rows so far are sealed. If a checkpoint is due, appends it to `frame`, describes it in `chunk`,
 * whose node and thread are set, and gives true. With `shrink`, little is remembered afterwards. */
bool checkpoint_seal(struct checkpoint *, bool shrink, struct buffer *frame, struct chunk *);

/* Visits lines that count as all before `time` do: each thread's in order, and the threads roughly by time. Those of
 * kinds outside SEQUENCE_KINDS, `post` and `done` may be missing. -1 if interrupted. */
int checkpoints_scan(struct trace *, int64_t time, void (*visit)(const struct event *, void *), void *context);

/* For a trace that is being opened. */
void checkpoints_arrange(struct trace *);
