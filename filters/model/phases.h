/* The parts of a run: start-up, runs of like steps, and shut-down. */
#pragma once

#include "filters/model/steps.h"

enum { PHASES_MAX = 64 };

struct phase {
	uint64_t first, last; /* its steps, as steps.h counts them: both 0 for start-up, and count + 1 for shut-down */
	int32_t culprit;      /* the node that is clearly the slowest in most of them, or NONE */
};

/* A phase's number is its place here. Start-up is phase 0. A run without steps has only phase 1, which is all of it. */
struct phases {
	const struct steps *steps;
	size_t first, last; /* the numbers that there are */
	struct phase of[PHASES_MAX];
};

/* Remembered on the trace. NULL with a fault. */
const struct phases *phases_of(struct trace *);

/* The phase that a step lies in. */
size_t phases_at(const struct phases *, uint64_t step);

/* The mean over the nodes. The phase after the last starts at the end of the run. */
double phase_start(const struct phases *, size_t number);

/* Of a phase that has steps, the one whose time is nearest to their median. */
uint64_t phase_typical_step(const struct phases *, size_t number);

/* "start-up", "steps", "shut-down" or "no-loop". */
const char *phase_kind(const struct phases *, size_t number);

static inline bool phase_has_steps(const struct phases *phases, size_t number)
{
	return number > phases->first && number < phases->last;
}

/* Whether the step's slowest node has so much more to do than the mean that it is to blame for a part of the step. */
static inline bool step_is_uneven(const struct step_sums *step)
{
	return (double)step->most - step->computing - step->io > 0.1 * step->time;
}

/* The node that is the slowest of such a step in most of these, or NONE. */
int32_t steps_culprit(const struct steps *, uint64_t first, uint64_t last);
