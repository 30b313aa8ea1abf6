/* Gives a graph's points new times. The result is a timing: tapes of points alone, with `time` and `measured`. */
#pragma once

#include "filters/replay/predict/predict.h"
#include "filters/replay/predict/settings.h"

enum { GAIN_PARTS = 16 };

struct timing {
	struct settings settings;
	bool keeps;
	struct tapes *tapes;
	enum direction order; /* in which to read them, to go forward in time */
	/* These are of all ranks, and count from the measured start. */
	int64_t start, end;
	int64_t initialized, finalizing; /* the first node's end of MPI_Init, and the last one's start of finalizing */
	int64_t given_up;		 /* edges that formed cycles */
	double gains[GAIN_PARTS];	 /* of the first track in equal parts of the run, at its mean pace in each */
	double whole_gains[GAIN_PARTS];	 /* the same as they came, each in one part */
	bool costs_changed;		 /* so samples get new lengths. Else only the clocks were repaired. */
	uint32_t sampled;		 /* as in struct speeds */
};

/* Told each point of each track, in the track's order. */
struct point_observer {
	void (*observe)(void *context, size_t index, const struct record *point);
	void *context;
};

/* Replays a graph in which nothing goes backward, under the `settings` of each timing, and fills in the rest. One
 * walk serves many of them. A timing gets tapes only if it `keeps`; the caller closes them. The observer may be NULL.
 * -1 with a fault. */
int retime_costs(const struct graph *, const struct model *, struct timing *, size_t count,
		 const struct point_observer *);

/* Replays a trace under the settings, with tapes, which the caller closes in any case. The trace remembers the gain.
 * -1 with a fault. */
int predict_timing(struct trace *, const char *settings, struct timing *);

/* Applies the controlled logical clock. Sets `tapes`, `order` and `given_up`. -1 with a fault. */
int retime_clocks(const struct graph *, struct timing *);

/* Writes the events of this rank's nodes with their new times. With `unmonitored` it leaves out the flushes, and sets
 * the probes' costs to 0. -1 with a fault. */
int rewrite_events(const struct graph *, const struct timing *, bool unmonitored, struct writer *);

/* Passes that give every rank the whole result. They want a graph in which nothing goes backward. */
int model_pass(const struct graph *, struct model *);
int efficiency_pass(const struct graph *, const struct model *, struct efficiency *);
