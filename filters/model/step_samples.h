/* Which routines a set of steps is spent in, going by the samples. */
#pragma once

#include "filters/model/steps.h"

/* The innermost routine that is not the language's own, or ROUTINE_OFF_CPU. NULL inside a call or the monitor. */
const struct word *sample_routine(const struct paths *, const struct event *sample);

/* The samples of one routine in one set. */
struct step_share {
	struct routine_in_set {
		const struct word *routine;
		size_t set;
	} key;
	double samples, time;
	double in_calls;		/* of the time */
	const struct stack_frame *path; /* one that ends in the routine */
};

/* Gives the sets that a step of a node belongs to, as bits. */
typedef uint64_t step_sorter(const void *context, int32_t node, uint64_t step);

/* Adds the samples of the threads that take the steps to a MAP_OF(struct step_share). A call on a file, or a sleep,
 * counts as a sample of the routine that made it, with its own time. -1 with a fault. */
int step_samples_count(const struct steps *, step_sorter *, const void *context, struct map *shares);

struct busiest {
	const struct word *routine; /* or NULL */
	double time, all;	    /* its own, and that of all routines */
	double samples;		    /* of all */
};

/* The routine with most time in a set. */
struct busiest busiest_routine(const struct map *shares, size_t set);

/* What a set has beyond `scale` times another, on the processor or in calls on files and sleeps. */
struct step_excess {
	double samples;			/* in the set */
	bool off_cpu;			/* what it has more of is mainly time off the processor */
	bool grown;			/* beyond chance, by a quarter or more */
	const struct step_share *share; /* the routine that has most of the excess, if that is beyond chance */
	double time;			/* its excess */
};

struct step_excess step_excess_of(const struct map *shares, size_t set, size_t other, double scale);
