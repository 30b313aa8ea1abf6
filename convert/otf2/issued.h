/* One-sided and file transfers that outlast the call that issued them. Each gets its record of completion in the call
 * that MPI completes it in: a wait, a synchronization of its window, or the second half of a split collective. */
#pragma once

#include "convert/common/steps.h"
#include "convert/otf2/library.h"
#include "monitor/base/map.h"

struct issued_transfer {
	int64_t key; /* its request, or NONE */
	uint64_t id;
	uint32_t handle; /* of its window or file */
	enum kind kind;
	int32_t peer;
	int64_t bytes;
	const struct ident *object; /* that window or file */
};

/* On one location. */
struct issued {
	struct map by_request;
	struct buffer others;
};

#define NOTHING_ISSUED ((struct issued){.by_request = MAP_OF(struct issued_transfer)})

void issued_add(struct issued *, const struct issued_transfer *);

/* Writes the completion that a `done` line brings. False if its request is no transfer. */
bool issued_take_done(struct issued *, OTF2_EvtWriter *, const struct export_step *);

/* Writes those that the end of a call brings. */
void issued_take_end(struct issued *, OTF2_EvtWriter *, const struct export_step *);

/* Leaves it empty and usable. */
void issued_free(struct issued *);
