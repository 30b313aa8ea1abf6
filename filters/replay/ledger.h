/* A node's past, latest first, in brief: the moments at which it met another node, and between each two of them its
 * time summed by kind of work. It is read from the tape as far as it is looked at. */
#pragma once

#include "filters/replay/graph.h"

enum entry_kind { LEDGER_WORK, LEDGER_GIVE, LEDGER_NEED };

struct ledger_entry {
	uint8_t kind, use;
	uint16_t flags; /* a tie's */
	int32_t peer;
	int64_t from, until;
	int64_t time; /* spent in between: working, or waiting for a need */
	uint64_t group;
	union {
		uint64_t key; /* of the give, or of the need's latest give */
		size_t work;
	};
	union {
		int64_t claims; /* on a give */
		int64_t passed; /* to a need's wait, from the waits that it caused */
	};
};

/* Activities that are the same code are one kind of work. */
struct work {
	uint64_t key; /* their likeness */
	size_t activity;
	uint64_t family; /* the same for computing that is one work, though it lies between other calls; else 0 */
	size_t entry;	 /* for ledger.c */
	uint64_t stamp;
	int64_t amount; /* for causes.c */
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

struct ledger {
	struct cursor cursor;
	struct buffer entries;
	size_t first;
	struct step held; /* read, and not yet entered */
	bool ended;
};

bool ledger_read(struct ledger *, struct works *);

/* The entry so many after the first, or NULL. It may move the others. */
static inline struct ledger_entry *ledger_at(struct ledger *ledger, struct works *works, size_t place)
{
	while (ledger->first + place >= BUFFER_COUNT(&ledger->entries, struct ledger_entry))
		if (!ledger_read(ledger, works))
			return NULL;
	return BUFFER_ITEMS(&ledger->entries, struct ledger_entry) + ledger->first + place;
}

void ledger_drop_first(struct ledger *);

/* -1 with a fault if reading failed. */
int ledger_close(struct ledger *);
