/* Any number of marks, kept compressed in a scratch file, and found again by their time. */
#pragma once

#include "monitor/base/spill.h"
#include "monitor/base/word.h"

/* A message, a wait, or a leg of the critical path. */
struct mark {
	int64_t start, end;		/* a message's end may lie before its start, where clocks differ */
	int32_t track;			/* the sender, or who waits or works */
	int32_t other;			/* the receiver's track, or that of the late partner; or NONE */
	const struct word *name, *site; /* of the call that sends or waits */
	union {
		struct {
			int64_t bytes, tag;
			int64_t unreceived; /* 1 if so; it then ends with the run */
		};
		const struct word *pattern;
	};
};

/* Zeroed is empty. */
struct mark_store {
	struct buffer latest; /* of struct mark, not yet in a block */
	struct buffer blocks; /* of struct mark_block */
	struct spill packed;
};

/* -1 with a fault. Marks may come in any order, and are found fastest if that is roughly their time's. */
int mark_store_add(struct mark_store *, const struct mark *);

/* Visits the marks that touch the window, as they were added, until `visit` returns false. Any number of threads may
 * search at once. -1 with a fault. */
int mark_store_search(const struct mark_store *, int64_t from, int64_t until,
		      bool (*visit)(const struct mark *, void *), void *context);

void mark_store_free(struct mark_store *);
