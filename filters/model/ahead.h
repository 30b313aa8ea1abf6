/* Gives results in the order in which they began, though they end in another, such as receives by their posting.
 *
 * It reads ahead until the oldest has ended. So that one that stays open for most of a run cannot make it hold all
 * the others, a second reading then picks out the few that end late.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ahead;

/* Each reading must begin and end the same things in the same order. */
struct ahead_source {
	size_t item_size; /* a multiple of 8 */
	size_t patience;  /* how many results may wait, beyond those that are open, before the second reading */
	void *(*open)(void *context);
	/* Reads on a little. At the end it ends all that is open, and returns false. */
	bool (*step)(void *reading, struct ahead *);
	int (*close)(void *reading);
	void (*rest)(void *reading); /* needed only for ahead_rest */
};

struct ahead *ahead_open(const struct ahead_source *, void *context);

/* The next result, good until the next call, or NULL. */
const void *ahead_next(struct ahead *);

/* Has the reading give back what memory it can, since it will not go on soon. */
void ahead_rest(struct ahead *);

/* -1 if the source's `close` gave that. */
int ahead_close(struct ahead *);

/* For `step`: a result begins and gets a ticket, and later ends with its value. */
uint64_t ahead_begin(struct ahead *);
void ahead_end(struct ahead *, uint64_t ticket, const void *item);
