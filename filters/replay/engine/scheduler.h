/* This folder moves a replay along: tapes, turns, and packets between ranks. It knows no MPI call.
 *
 * Gives a group's tracks turns, the earliest first, and carries packets between the ranks.
 *
 * Packets from one rank to another keep their order. Nothing else about the order of turns or packets may matter to a
 * pass, and then its result is the same for any number of ranks.
 */
#pragma once

#include "filters/replay/engine/group.h"

enum outcome { TURN_OVER, TURN_BLOCKED, TURN_DONE, TURN_FAILED };

struct turn {
	size_t index, next; /* the latter will probably follow, so its memory is worth fetching */
	int steps;	    /* how many the track may still take: it counts them off, if need be below 0 */
	int64_t clock;	    /* the track sets how far it has come; negative in a backward pass, as it never goes back */
};

struct pass {
	enum outcome (*turn)(void *context, struct turn *); /* NULL if there are only packets */
	void (*receive)(void *context, const void *packet);
	/* When all tracks are blocked or done, the earliest blocked one must go on without what it lacks. */
	void (*give_up)(void *context, size_t index);
	/* Optional: whether a blocked track awaits what came later in the trace. Of equally early ones it is first. */
	bool (*unfounded)(void *context, size_t index);
	/* Optional: all that the tracks sent before their clocks reached `clock` has now been received. */
	void (*settled)(void *context, int64_t clock);
	/* Optional: packets are about to leave, so it sends what it has held back to combine. Never in a group of one.
	 */
	void (*release)(void *context);
	void *context;
};

struct scheduler;

struct scheduler *scheduler_open(const struct partition *, struct pass);

/* Runs until all tracks are done and all packets received. It may be called again, for further packets.
 * -1 with a fault if a turn failed. */
int scheduler_run(struct scheduler *);

/* A packet's length is a multiple of 8. One to the own rank is received at once. */
void scheduler_send(struct scheduler *, int rank, const void *packet, size_t length);

/* For a group of several: the own rank too gets it only when the others get theirs. */
void scheduler_post(struct scheduler *, int rank, const void *packet, size_t length);

/* Lets a blocked track have turns again. */
void scheduler_wake(struct scheduler *, size_t index);

/* Returns how often this rank's tracks had to give up. */
int64_t scheduler_close(struct scheduler *);
