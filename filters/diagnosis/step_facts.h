/* The facts about steps, phases and memory. rules/80-steps.clp and 85-memory.clp say what each slot means. */
#pragma once

#include "filters/diagnosis/facts.h"
#include "filters/model/phases.h"

facts_part phase_facts, change_facts, memory_facts, handle_facts;

/* Where in the run some code costs its time. */
struct whereabouts {
	size_t first, last; /* phases */
	bool in_steps;
	uint64_t steps; /* of those phases, if it is known to recur through them; else 0 */
};

/* For the code that ends at a site, which may be NULL. Its costliest instance lasts from `from` to `until`, and it
 * `dominates` if it makes most of the cost. */
struct whereabouts whereabouts_of(const struct phases *, const struct word *site, int64_t from, int64_t until,
				  bool dominates);

/* A finding's phases, such as "2" or "1-3". NULL if the run has no steps. `nodes` are its culprits. */
const struct word *phases_of_finding(const struct phases *, struct whereabouts, const struct word *nodes);

/* The slots `routine` and `routine-place`, for the routine that a path ends in. Nothing if it is NULL. */
void path_slots(const struct survey *, const struct stack_frame *, struct sink *);
