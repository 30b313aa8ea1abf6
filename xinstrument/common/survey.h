/* A run's profile, laid over the constructs of one source. */
#pragma once

#include "xinstrument/common/construct.h"
#include "xinstrument/common/profile.h"

struct surveyed {
	const struct construct *key;
	double seconds;	    /* of the samples in it, and in all that it calls */
	double own_seconds; /* of those on a loop's or routine's lines that lie in no loop within it */
	double calls;	    /* of MPI or PVM, on such a line that no `if` guards; 0 for none */
	double share;	    /* a routine's part of the run's seconds; those of all routines add up to no more */
	bool is_blamed;
	bool is_left_out;	/* as too costly, or with what it lies in */
	bool lacks_lines;	/* it is known only by name */
	struct buffer sites;	/* of struct source_place: where a routine was seen to be called */
	const void *last_stack; /* to add to `seconds` */
	double entries, most;	/* see entries.c */
	enum { UNESTIMATED, ESTIMATING, ESTIMATED } state;
};

struct outline_survey {
	const struct run_profile *profile;
	struct map constructs, places, names;
	const struct word *changed_file; /* whose routines no longer lie where the trace has them */
};

struct outline_survey outline_survey_make(const struct run_profile *, const struct outline *);
void outline_survey_free(struct outline_survey *);
struct surveyed *surveyed(const struct outline_survey *, const struct construct *);

/* The innermost construct at a line, or NULL. */
const struct construct *survey_construct_at(const struct outline_survey *, struct source_place);

/* The nearest loop or routine that is, or holds, the construct. `guarded` is set if an `if` lies between. */
const struct construct *construct_repeater(const struct construct *, bool *guarded);

/* entries.c: about how often a construct was entered. */
double survey_entries(struct outline_survey *, const struct construct *);
