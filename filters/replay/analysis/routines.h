/* Joins samples to the replay: which routines each node's computing is made of, and in which of them nodes differ.
 *
 * The time of a piece of code is exact, and samples only say how it divides. So a difference between two nodes is known
 * before anybody knows whose it is, and a routine gets it only where chance cannot explain the samples. */
#pragma once

#include "filters/replay/analysis/analysis.h"

/* In the `pattern` of the rows below: whether stretches clearly pass the mean of their code on their node. To either
 * is added whether they were early: then the call that follows them lasts a good part of that mean. */
enum { STRETCHES_SHORTER, STRETCHES_LONGER, STRETCHES_EARLY, STRETCH_PATTERNS = 4 };

/* The computing of spending_of, by `path`. `count` is samples. `direct` is
 * how much of the time lies where no sample ever fell, as when steps keep time with the kernel's tick.
 * A row without a path counts the stretches, and has their time if they have no samples. Its `worst.time` is the
 * length that the longer ones pass, and its `direct` counts without the pieces that sleeps and calls on files cut off.
 * Remembered on the trace, and empty without samples. NULL with a fault. */
const struct costs *sampled_of(struct trace *);

/* The same as a pass, for the spending of all nodes or of this rank's. */
int sampled_pass(const struct graph *, const struct costs *spending, struct map *rows);

#define USE_NAME_OFF_CPU "off-cpu" /* of the computing that samples show to be ROUTINE_OFF_CPU */

/* The routine that a sample counts for: the innermost that is not the language's own. */
static inline const struct stack_frame *frame_at_work(const struct stack_frame *path)
{
	return frame_without(path, FRAME_RUNTIME) ?: path;
}

/* Some computing, by routine. Rows of sampled_of add up to one. */
struct mix {
	struct map routines;		  /* of struct ingredient */
	double time, sampled, unresolved; /* all of it, that which has samples, and the sum of `direct` */
	double stretches, wholes;	  /* with those pieces, and without */
	double off;			  /* the time off the processor */
	int64_t samples, off_samples;
	double squares;	     /* of the time that each sample on the processor stands for */
	int32_t nodes, node; /* if rows come by node: how many there were, and the latest */
	double divisor;	     /* set it to compare means, such as by node or by stretch. 1 at first. */
};

struct ingredient {
	const struct word *key;
	double time, self;		/* with what it calls, and without all but the language's own routines */
	const struct stack_frame *path; /* its costliest, up to its own frame */
	double costliest;
	double squares; /* its part of the mix's */
};

struct mix mix_new(void);
void mix_add(struct mix *, const struct cost *row);
void mix_free(struct mix *);

/* A routine's time in the mix, over the divisor. */
double mix_time(const struct mix *, const struct word *routine);

struct excess {
	enum excess_state {
		EXCESS_UNSAMPLED, /* there are no samples, or no difference */
		EXCESS_TOO_FEW,	  /* they are too few to tell */
		EXCESS_SPREAD,	  /* no one routine has much of it */
		EXCESS_NAMED,
	} state;
	const struct stack_frame *path; /* ends in the routine */
	double heavy, light;		/* its time on each side */
	double error;			/* of their difference: two standard deviations */
	bool whole;   /* as far as samples can tell it has all the difference, and is given just that */
	bool of_late; /* see excess_in_time */
};

/* Whether nearly all of the run's computing lies in what the routine calls, as for `main`. */
bool holds_all(const struct mix *all, const struct word *routine);

/* How far one routine explains that `heavy` takes longer than `light`. */
struct excess excess_of(const struct mix *heavy, const struct mix *light, const struct word *routine);

/* The innermost routine that explains most of it. Against an empty mix, that is the one which most time goes to.
 * The longer a node computes the more often it loses its processor, so that comes second to any routine.
 * `all` is the whole run's mix, since a routine that holds all of it is named only for its own lines. */
struct excess excess_find(const struct mix *heavy, const struct mix *light, const struct mix *all);
