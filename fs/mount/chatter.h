/* Catches what a library and its helper programs print, so that a failure takes one line. A helper that lingers does
 * not get the caller's terminal or pipes either, on which `$(aimsfs mount ...)` would wait. */
#pragma once

struct chatter {
	int caught, saved[3];
};

/* Takes the three standard descriptors away. -1 with a fault. */
int chatter_begin(struct chatter *);

/* Gives them back, and leaves the first line that was printed as this thread's fault. */
void chatter_end(struct chatter *);
