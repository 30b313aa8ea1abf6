/* A track's past, latest first, in brief: the moments at which it met another track, and between each two of them its
 * time summed by kind of work. It is read from the tape as far as it is looked at. */
#pragma once

#include "filters/replay/graph/graph.h"

enum entry_kind { HISTORY_WORK, HISTORY_SOURCE, HISTORY_TARGET };

struct history_entry {
	uint8_t kind : 7;
	bool asked : 1; /* of a wait: the track had just sent its peer a message */
	uint8_t use;
	uint16_t flags; /* an edge's */
	int32_t peer;
	int64_t from, until;
	int64_t time; /* spent in between: working, or waiting for a target */
	uint64_t group;
	union {
		uint64_t key; /* of the source, or of the target's latest source */
		size_t work;
	};
	union {
		int64_t claims; /* on a source */
		int64_t passed; /* to a target's wait, from the waits that it caused */
	};
};

/* Activities that are the same code are one kind of work. */
struct work {
	uint64_t key;	 /* their likeness */
	uint32_t number; /* its place among them */
	enum use use;
	struct code code;
	uint64_t family; /* the same for computing that is one work, though it lies between other calls; else 0 */
	size_t entry;	 /* for history.c */
	uint64_t stamp;
	int64_t amount; /* for claims.c */
	bool listed;
};

struct works {
	const struct graph *graph;
	struct map all;
	size_t *of_activity;
	uint64_t stamp;
};

struct works works_open(const struct graph *, const struct map *counterparts);
void works_close(struct works *);

static inline struct work *work_at(const struct works *works, size_t number)
{
	return BUFFER_ITEMS(&works->all.items, struct work) + number;
}

/* Keeps all that a history is made from. */
extern const struct sieve history_sieve;

struct history {
	struct cursor cursor;
	struct buffer entries;
	size_t first;
	struct step held; /* read, and not yet entered */
	bool ended;
};

bool history_read(struct history *, struct works *);

/* The entry so many after the first, or NULL. It may move the others. */
static inline struct history_entry *history_at(struct history *history, struct works *works, size_t place)
{
	while (history->first + place >= BUFFER_COUNT(&history->entries, struct history_entry))
		if (!history_read(history, works))
			return NULL;
	return BUFFER_ITEMS(&history->entries, struct history_entry) + history->first + place;
}

/* Of the entries that have been read so far. */
static inline const struct history_entry *history_end(const struct history *history)
{
	return (const void *)(history->entries.data + history->entries.length);
}

static inline void history_drop_first(struct history *history)
{
	history->first++;
}

/* For one that will soon be looked at. */
ALWAYS_INLINE void history_fetch(const struct history *history)
{
	const size_t size = sizeof(struct history_entry);
	fetch_at((uintptr_t)history->entries.data + history->first * size, 8 * size);
	cursor_fetch(&history->cursor);
}

/* Appends the first `count` entries, in a form for other ranks, and a multiple of 8 bytes. */
void history_pack(struct history *, struct works *, size_t count, struct buffer *bytes);

/* Gives a history those entries and no others, and adds the works that this rank did not know. */
void history_unpack(struct history *, struct works *, size_t count, const void *bytes);

/* -1 with a fault if reading failed. */
int history_close(struct history *);
