/* What the replay says a finding's fix would gain: alone, and together with the others. */
#pragma once

#include "filters/diagnosis/diagnosis.h"

/* A finding, with what the rules said of its fix. */
struct draft {
	struct finding finding;
	double tier;
	const struct word *premise, *condition, *pace;
	double sure, hoped; /* the least and the most that the fix may gain, over what the replay says */
};

/* Fills in the gains and outlooks of a buffer of drafts, the first few in order.
 * `together` gets a sentence on all the fixes at once, or NULL if there are not several. -1 with a fault. */
int gains_predict(struct trace *, struct buffer *drafts, const struct word **together);

/* Without the controls that would steer a terminal. */
const struct word *printable(const struct word *);
