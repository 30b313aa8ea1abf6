/* A tape of records for each track: written once, then read in either direction by any number of threads.
 *
 * Records are packed a page at a time into a scratch file. Memory holds the page that each track is filling, and the
 * latest pages with a record that is still to be filled in. */
#pragma once

#include "filters/replay/engine/group.h"
#include "filters/replay/engine/record.h"
#include "monitor/base/fetch.h"

struct tapes;
struct blank;

struct tapes *tapes_open(const struct partition *);
void tapes_close(struct tapes *);

/* A blank is no address, but says where it is: from the top, the track's place, the page and the row; plus one. */
enum { ROW_BITS = 10, NUMBER_BITS = 30, TRACKS_MAX = 1 << (64 - ROW_BITS - NUMBER_BITS) };

/* The page that a tape is filling. Its members are private. */
struct tape_head {
	struct record *rows;
	uint16_t count, room;
	uint16_t wanted; /* the next point after so many rows starts a page */
	uint16_t blanks;
	uintptr_t first_blank;
	struct tapes *tapes;
};

/* By index, and good until the finish. */
struct tape_head *tapes_heads(struct tapes *);

void tape_turn_page(struct tape_head *, bool carries_on);
struct record *tape_fill_closed(struct tape_head *, struct blank *);

/* The caller writes a point there before it adds anything else. */
static inline struct record *tape_add_point(struct tape_head *head)
{
	if (UNLIKELY(head->count >= head->wanted))
		tape_turn_page(head, false);
	return &head->rows[head->count++];
}

static inline struct record *tape_add_edge(struct tape_head *head)
{
	if (UNLIKELY(head->count == head->room))
		tape_turn_page(head, true);
	return &head->rows[head->count++];
}

/* The record that was added last, which the caller may still change. */
static inline struct record *tape_latest(struct tape_head *head)
{
	return &head->rows[head->count - 1];
}

/* Keeps a place for an edge that is not yet known. */
static inline struct blank *tape_reserve(struct tape_head *head)
{
	tape_add_edge(head)->type = RECORD_VOID;
	head->blanks++;
	return (struct blank *)(head->first_blank + head->count - 1);
}

/* The place of its track in the trace. */
static inline int32_t blank_track(const struct blank *blank)
{
	return (int32_t)(((uintptr_t)blank - 1) >> ROW_BITS >> NUMBER_BITS);
}

/* Gives such a place, once. The caller writes the edge there before it uses the tapes again. If it writes none, the
 * place is left out, as are all that are still blank at the finish. */
static inline struct record *tape_fill(struct tape_head *head, struct blank *blank)
{
	uintptr_t row = (uintptr_t)blank - head->first_blank;
	if (UNLIKELY(row >= head->count))
		return tape_fill_closed(head, blank);
	head->blanks--;
	return &head->rows[row];
}

/* Says that nothing more will be added to one tape, though its blanks may still be filled. */
void tape_end(struct tapes *, size_t index);

/* Ends the writing. -1 with a fault if any of it failed. */
int tapes_finish(struct tapes *);

/* Takes over the finished tapes of a part of the same tracks, in place of writing them. `activities` has this one's
 * number for each of the part's, and is freed with it; NULL if they are the same. */
void tapes_adopt(struct tapes *, struct tapes *part, uint32_t *activities);

/* For reading: those of a part of the same tracks, by their indices there. It shares all else, and goes with free(). */
struct tapes *tapes_of_part(const struct tapes *, const struct partition *);

enum direction { BACKWARD = -1, FORWARD = 1 };

struct cursor {
	const struct tapes *tapes;
	const struct sieve *sieve;
	size_t index, pages_read;
	enum direction direction;
	bool failed;
	const struct entry_block *block; /* the list of pages that it has read into `entries` */
	struct page_entry *entries;
	struct record *records;
	size_t count, room;
	const struct record *first, *end; /* those not yet given */
};

/* The sieve may be NULL. */
struct cursor cursor_open(const struct tapes *, size_t index, enum direction, const struct sieve *);

/* Goes backward, from a place not far after the last step whose stretch begins before `time`. */
struct cursor cursor_before(const struct tapes *, size_t index, int64_t time);

/* Going backward, passes over the pages whose points all lie after `time`, without reading them. */
void cursor_skip(struct cursor *, int64_t time);

/* -1 with a fault if reading failed or was interrupted. A zeroed cursor may be closed too. */
int cursor_close(struct cursor *);

/* For a cursor that will wait a while: it gives back the room of a long step that it has passed. */
void cursor_rest(struct cursor *);

bool cursor_load(struct cursor *);

/* For a cursor that will soon go on. */
ALWAYS_INLINE void cursor_fetch(const struct cursor *cursor)
{
	const size_t bytes = 8 * sizeof(struct record);
	fetch_at(cursor->direction == FORWARD ? (uintptr_t)cursor->first : (uintptr_t)cursor->end - bytes, bytes);
}

/* The next step, good until the next call. False at the end. */
static inline bool cursor_next(struct cursor *cursor, struct step *step)
{
	while (cursor->first == cursor->end)
		if (!cursor_load(cursor))
			return false;
	const struct record *first = cursor->first, *end = cursor->end, *at;
	if (cursor->direction == FORWARD) {
		for (at = first + 1; at < end && at->type != RECORD_POINT;)
			at++;
		*step = (struct step){first, cursor->first = at};
	} else {
		for (at = end - 1; at->type != RECORD_POINT;)
			at--;
		*step = (struct step){cursor->end = at, end};
	}
	return true;
}
