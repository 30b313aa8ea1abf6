/* The slots of a `place` fact that come from samples and call paths. survey_of has made the memos that they use. */
#pragma once

#include "filters/diagnosis/places.h"
#include "filters/replay/analysis/works.h"
#include "filters/text/sink.h"

enum { SAMPLES_FOR_A_SHARE = 20 }; /* with fewer, no sentence says how much of the time a routine has */

/* By a node's place in the trace. */
struct sides {
	const bool *culprit;
	const double *time; /* at the place; 0 for a node that is no measure for the culprits */
};

/* For computing: the routine in which the culprits differ from their peers. */
void routine_slots(struct trace *, const struct survey *, const struct code_place *, struct sides, struct sink *);

/* A routine as a sentence has it: "extra() at a.c:9, called from main() at a.c:15". The path ends in the routine. */
const struct word *routine_phrase(const struct survey *, const struct stack_frame *);

/* What to add to a call's name and site, so that they lead to the user's own code: ", through global_sum()". */
const struct word *way_to_call(const struct survey *, struct code call);

/* The routine that a call's site lies in, or NULL. */
const struct word *routine_of_call(const struct survey *, struct code call);

/* The `hotspot` fact. */
int hotspot_fact(struct trace *, const struct survey *, struct sink *);
