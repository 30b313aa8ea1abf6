/* A gap: many lines of one thread, folded into totals. The guest makes gaps of the chunks for which it has no room, and
 * the gatherer widens them until they are the same on all threads. Folding in pieces gives what folding at once does.
 *
 * The totals form a tree, as their lines nest: regions, the calls in them, and what each call starts. An `enter` whose
 * `leave` comes after the gap stays a line of its own in that tree, and so does a `leave` whose `enter` came before it.
 * Such a line is held, and all that follows it lies below it.
 *
 * Messages, collectives and epochs find their partners by their order, so they are also counted by channel. A receive
 * that outlasts the gap keeps its `post`, and one that was posted before it leaves a `done`.
 *
 * Nothing here exits. Without memory, the gap has failed.
 */
#pragma once

#include "monitor/base/map.h"
#include "monitor/part/part.h"

enum { GAP_PAIRS = 2 };

/* What the calls of a total have completed. */
enum { ENDED_SEND = 1, ENDED_COLL = 2, ENDED_RECV = 4 };

struct gap_total {
	struct gap_key {
		uint64_t site;
		uint32_t parent; /* its place among the totals, from 1; or 0 */
		uint32_t name, comm;
		uint8_t kind, is_held;
		uint16_t variety; /* of a send, the bits in its size; of a `skip`, the key of what it counts */
		int32_t peer, tag;
		uint32_t keys[GAP_PAIRS];
		int64_t values[GAP_PAIRS];
	} key;
	int64_t time; /* of its first line */
	int64_t count, dur, min, max, bytes, in;
	uint32_t ended;
	uint32_t place; /* while it is being added to another tree */
};

struct gap_post {
	int64_t key; /* its request */
	struct line line;
};

struct gap {
	struct gap_head {
		int64_t from, until; /* its first line's time, and the latest end of any */
		int64_t lines;
		int32_t level;	    /* of its last MPI_Pcontrol, or NONE */
		uint32_t lost_tags; /* there were too many, so its counts have none */
	} head;
	struct map totals, counts; /* of struct gap_total. Parents come before their children. */
	struct map posts;	   /* of struct gap_post */
	struct buffer kept;	   /* of struct line: definitions, spawns, and the ends of earlier receives */

	struct buffer open, moved;
	struct map collectives; /* their open requests */
	int64_t latest;
	size_t counts_checked;
	int64_t bytes_read; /* from files */
	bool failed;
};

struct gap gap_new(void);
void gap_free(struct gap *);

/* Takes the thread's next line. */
void gap_add(struct gap *, const struct line *);

/* How many totals, counts and lines it holds. */
size_t gap_size(const struct gap *);

/* Replaces `file` with the bytes of the gap's file. */
bool gap_save(const struct gap *, struct buffer *file);

/* Takes the lines that such a file stands for, which are the thread's next. False, with the gap as it was, unless the
 * file is whole. `fd` stays open. */
bool gap_add_file(struct gap *, int fd);

/* What the file says of itself. False unless it is whole. */
bool gap_read_head(int fd, struct gap_head *);

/* Takes the lines of another gap, which are the thread's next. */
void gap_add_gap(struct gap *, struct gap *next);
