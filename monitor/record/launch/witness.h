/* Tells whether a signal was for this process alone, or for its whole group or job. The kernel does not say.
 *
 * The witness is a child that inherits our blocked signals, and so keeps those that it gets. It is cat(1) on an empty
 * pipe: that ends when we do, and `pkill -f aimsfs` does not take it for us. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct signal_witness {
	pid_t pid; /* 0 if none could be started, and then it sees nothing */
	int pipe;
	uint64_t unasked; /* the signals that it, or one before it, has had */
};

struct signal_witness witness_start(void);
void witness_stop(const struct signal_witness *);

/* Whether it has the signal too, or gets it within a tenth of a second. Each is told only once. */
bool witness_saw(struct signal_witness *, int number);
